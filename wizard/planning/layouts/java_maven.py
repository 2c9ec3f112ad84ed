"""The last step for tensorflow/java: Maven compiles the JNI library and packs the jars."""

from collections.abc import Sequence

from wizard.base import paths
from wizard.base.maven import DEPENDENCY_PLUGIN
from wizard.model.plan import Empty, Output, Run
from wizard.model.setup import Setup
from wizard.planning import tools

# Lint is for the project's contributors, and the Error Prone of 0.4 and 0.5 crashes on JDK 21.
_SKIP_CHECKS = ("-Dmaven.test.skip=true", "-Dlint.skip=true")


def step(setup: Setup, properties: Sequence[str], modules: Sequence[str]) -> Run:
    """`properties` keep that generation's pom from building or downloading TensorFlow again."""
    root = setup.source.root
    argv = (
        setup.machine.programs.get("mvn", "mvn.cmd" if setup.on_windows else "mvn"),
        # `install` would put these jars in place of the published ones, for every other project.
        "package",
        f"{DEPENDENCY_PLUGIN}:copy-dependencies",
        *("-DincludeScope=runtime", "--batch-mode"),
        *_SKIP_CHECKS,
        *properties,
        f"-Djavacpp.platform={_platform(setup)}",
        f"-Djavacpp.platform.extension={_extension(setup)}",
        *("--projects", ",".join(f"tensorflow-core/{module}" for module in modules), "--also-make"),
    )
    generating_modules = dict.fromkeys((setup.source.workspace, _api_module(setup)))
    # Maven also builds the parents, and the generator wherever a module's pom asks for it.
    siblings = (f"tensorflow-core/{name}" for name in ("tensorflow-core-generator", *modules))
    built_modules = dict.fromkeys((".", "tensorflow-core", *siblings))
    return Run(
        argv,
        root,
        tools.msvc_variables(setup),
        title="Have Maven make the JNI library and the jars",
        edits=(
            *(paths.join(module, "src/gen") for module in generating_modules),
            *(paths.join(root, module, "target") for module in built_modules),
        ),
    )


def clear_dependencies(setup: Setup) -> Empty:
    """Maven only adds to that folder, so another revision's jars would be delivered too."""
    target = paths.join(_api_module(setup), "target")
    title = "Clear the jars that an earlier build copied"
    return Empty(paths.join(target, "dependency"), title=title, edits=(target,))


def outputs(setup: Setup, version: str) -> tuple[Output, ...]:
    workspace = setup.source.workspace
    classifier = _platform(setup) + _extension(setup)
    api = paths.join(_api_module(setup), "target")
    return (
        Output(workspace, f"target/{paths.name(workspace)}-{version}-{classifier}.jar"),
        Output(api, f"tensorflow-core-api-{version}.jar"),
        Output(api, "dependency/*.jar", required=False),
    )


def _api_module(setup: Setup) -> str:
    return paths.join(setup.source.root, "tensorflow-core/tensorflow-core-api")


def _platform(setup: Setup) -> str:
    architecture = setup.machine.resources.architecture.replace("aarch64", "arm64")
    system = "macosx" if setup.system == "macos" else setup.system
    return f"{system}-{architecture}"


def _extension(setup: Setup) -> str:
    mkl = "-mkl" if setup.choices.mkl else ""
    gpu = "-gpu" if setup.choices.gpu else ""
    return mkl + gpu
