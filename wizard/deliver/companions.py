"""The small files that go with the libraries: launcher, example, snippets, starter and guide."""

from wizard.base import paths
from wizard.deliver.agent import AGENT, agent_jar
from wizard.deliver.delivery import Delivery
from wizard.deliver.jar_files import Coordinates
from wizard.deliver.launcher import BATCH_LAUNCHER, SHELL_LAUNCHER, batch_launcher, shell_launcher
from wizard.deliver.loader import MARK
from wizard.deliver.projects import STARTER_POM, STARTER_SOURCE, Dependency, example
from wizard.deliver.templates import render

EXAMPLE = "example/Example.java"
MAVEN = "snippets/maven.xml"
GRADLE = "snippets/gradle.kts"
STARTER = "starter"
GUIDE = "USAGE.txt"
COMPANION_NAMES = (
    *(SHELL_LAUNCHER, BATCH_LAUNCHER, AGENT, MARK, EXAMPLE),
    *(MAVEN, GRADLE, f"{STARTER}/{STARTER_POM}", f"{STARTER}/{STARTER_SOURCE}", GUIDE),
)

_TITLES = {
    "sample": "The tf-jni-wizard sample: a small kernel behind JNI",
    "legacy": "TensorFlow {} for Java: the legacy API (libtensorflow)",
    "javacpp": "TensorFlow {} for Java: the tensorflow/java API (tensorflow-core-api)",
}
_NO_GENERATED_OPS = """
The jar lacks the generated op classes (org.tensorflow.op.Ops and its kin).
Load a SavedModel or a GraphDef, or use Graph.opBuilder as the example does.
"""


def companions(
    delivery: Delivery, folder: str, coordinates: Coordinates | None
) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    if delivery.system == "windows":
        files[BATCH_LAUNCHER] = batch_launcher(delivery)
    else:
        files[SHELL_LAUNCHER] = shell_launcher(delivery)
    files[AGENT] = agent_jar(delivery.jars)
    files[EXAMPLE] = example(delivery.api)
    if coordinates:
        place = folder if delivery.is_for_this_machine else ""
        dependency = Dependency(place, coordinates, delivery.api, delivery.tensorflow)
        files[MAVEN] = dependency.maven_snippet()
        files[GRADLE] = dependency.gradle_snippet()
        for name, content in dependency.starter(inside_result=True).items():
            files[f"{STARTER}/{name}"] = content
    files[GUIDE] = _guide(delivery, coordinates)
    return files


def _guide(delivery: Delivery, coordinates: Coordinates | None) -> str:
    windows = delivery.system == "windows"
    lacks_ops = delivery.api == "legacy" and not delivery.has_generated_ops
    projects = ""
    if coordinates:
        projects = render("USAGE-projects.txt", coordinates=str(coordinates))
    return render(
        GUIDE,
        title=_TITLES[delivery.api].format(delivery.tensorflow),
        note=_NO_GENERATED_OPS if lacks_ops else "",
        launcher=f".\\{BATCH_LAUNCHER}" if windows else f"./{SHELL_LAUNCHER}",
        projects=projects,
        cuda="\n".join(filter(None, [_where_cuda_is(delivery), delivery.guide_note.strip()])),
    )


def _where_cuda_is(delivery: Delivery) -> str:
    if delivery.holds_cuda:
        return "CUDA and cuDNN are in this folder. The NVIDIA driver is not."
    lines = ["CUDA, cuDNN and the NVIDIA driver are not included."]
    if delivery.library_folders:
        lines.append("CUDA and cuDNN are looked for in:")
        lines += [f"    {paths.native(each, delivery.system)}" for each in delivery.library_folders]
    return "\n".join(lines)
