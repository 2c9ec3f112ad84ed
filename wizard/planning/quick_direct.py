"""The quick route on a downloaded runtime: the compilers run directly, with no Bazel."""

from collections.abc import Sequence
from dataclasses import replace

from wizard.base import paths
from wizard.base.versions import dotted
from wizard.model.catalogue import package
from wizard.model.plan import Action, Copy, Empty, Output, Plan, Run, Stage, Write
from wizard.model.setup import Setup
from wizard.planning import tools
from wizard.planning.commands import Command, Sources, as_steps, jar_commands, javac_argv
from wizard.planning.folders import work_folder
from wizard.planning.official import downloading_plan
from wizard.planning.quick import JAR, JAVA_SOURCES, MAIN, NATIVE_SOURCES, library_commands
from wizard.planning.supplies import (
    GENERATOR_JARS,
    PUBLISHED_JAR,
    Supplies,
    supplies,
    tools_folder,
)

_DLL = "tensorflow_jni.dll"
_WINDOWS_RUNTIME = "python/_pywrap_tensorflow_internal"
_LINUX_RUNTIME = ("libtensorflow_cc.so.2", "libtensorflow_framework.so.2")
# The C API's status type was renamed in 2.13. With one name for both, any sources fit any runtime.
_ONE_STATUS_TYPE = "-DTSL_Status=TF_Status"
# zig links to Windows's own C runtime, as TensorFlow does, so the two share one heap.
_ZIG_FLAGS = ("c++", "-target", "x86_64-windows-gnu", "-shared", "-O2", "-s", "-std=c++17", "-w")
# What jni.h asks of 64-bit Windows, so that a JDK for any system will do.
_JNI_TYPES = """\
#pragma once
#define JNIEXPORT __declspec(dllexport)
#define JNIIMPORT __declspec(dllimport)
#define JNICALL
typedef signed char jbyte;
typedef long jint;
typedef long long jlong;
"""
_GEN = "tensorflow/java/src/gen"
_API_DEFS = "tensorflow/core/api_def"
_GENERATOR_PARTS = ("op_gen_main", "op_generator", "op_specs", "source_writer")


def plan(setup: Setup) -> Plan:
    chosen = supplies(setup)
    runtime = paths.join(chosen.runtime.folder(tools_folder(setup)), "tensorflow")
    if chosen.release.system == "windows":
        stages = [_zig_warm_up(setup, chosen), _windows_library(setup, chosen, runtime)]
        libraries = [paths.join(runtime, f"{_WINDOWS_RUNTIME}.pyd")]
    else:
        stages = [_linux_library(setup, chosen, runtime)]
        libraries = [paths.join(runtime, name) for name in _LINUX_RUNTIME]
    library = stages[-1].makes
    generates = package(GENERATOR_JARS) in chosen.packages
    stages.append(_generated_jar(setup, chosen, runtime) if generates else _published_jar(setup))
    files = (library, stages[-1].makes, *libraries)
    outputs = tuple(Output(paths.parent(file), paths.name(file)) for file in files)
    return replace(downloading_plan(setup, chosen, outputs), stages=tuple(stages))


def _linux_library(setup: Setup, chosen: Supplies, runtime: str) -> Stage:
    folder = work_folder(setup, "workspace", "library")
    libraries = [paths.join(runtime, name) for name in _LINUX_RUNTIME]
    commands = library_commands(setup, [f"{runtime}/include"], libraries, [_ONE_STATUS_TYPE])
    steps = [*_with_sources(chosen, folder, NATIVE_SOURCES.folder), *as_steps(commands, folder)]
    return _compiling("The JNI library", setup, chosen, steps, paths.join(folder, commands[-1].out))


def _windows_library(setup: Setup, chosen: Supplies, runtime: str) -> Stage:
    folder = work_folder(setup, "workspace", "library")
    includes = [f"-I{each}" for each in (".", f"{runtime}/include", f"{chosen.jdk.path}/include")]
    flags = [*_ZIG_FLAGS, _ONE_STATUS_TYPE, *includes]
    import_library = paths.join(runtime, f"{_WINDOWS_RUNTIME}.lib")
    command = Command(
        name="library",
        title=f"Compiling {_DLL}",
        argv=[tools.compiler_path(setup), *flags, "{srcs}", import_library, "-o", "{out}"],
        sources=NATIVE_SOURCES,
        out=_DLL,
    )
    steps = [
        *_with_sources(chosen, folder, NATIVE_SOURCES.folder),
        Write(paths.join(folder, "jni_md.h"), _JNI_TYPES, title="Write Windows's types for JNI"),
        *_with_zig_cache(setup, as_steps([command], folder)),
    ]
    return _compiling("The JNI library", setup, chosen, steps, paths.join(folder, _DLL))


def _zig_warm_up(setup: Setup, chosen: Supplies) -> Stage:
    """zig's first link builds its C++ library, so have it do that during the downloads."""
    folder = work_folder(setup, "workspace", "zig")
    argv = (tools.compiler_path(setup), *_ZIG_FLAGS, "first.cc", "-o", "first.dll")
    title = "Letting zig build its own libraries, which takes a few silent minutes, once"
    steps: list[Action] = [
        Write(f"{folder}/first.cc", "int* first() { return new int; }\n", title="Write first.cc"),
        Run(argv, folder, title=title),
    ]
    zig = [each for each in chosen.packages if each.kind == "zig"]
    return Stage(
        title="The compiler",
        steps=_waiting_for([each.id for each in zig], _with_zig_cache(setup, steps)),
        makes=f"{folder}/first.dll",
        versions=tuple(each.stamp for each in zig),
    )


def _with_zig_cache(setup: Setup, steps: Sequence[Action]) -> list[Action]:
    """Otherwise zig would keep it in the user's home folder."""
    cache = work_folder(setup, "workspace", "zig/cache")
    variables = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), cache)
    return [replace(s, environment=variables) if isinstance(s, Run) else s for s in steps]


def _published_jar(setup: Setup) -> Stage:
    published, jar = package(PUBLISHED_JAR), work_folder(setup, "workspace", "jar", JAR)
    file = paths.join(published.folder(tools_folder(setup)), published.pins[0].file)
    step = Copy(file, jar, title="Take the published jar", needs=(published.id,))
    return Stage(title="The jar", steps=(step,), makes=jar, versions=(published.stamp,))


def _generated_jar(setup: Setup, chosen: Supplies, runtime: str) -> Stage:
    """TensorFlow's own generator writes a class for each op, and its processor writes `Ops`."""
    folder, jars = work_folder(setup, "workspace", "jar"), package(GENERATOR_JARS)
    helpers = [paths.join(jars.folder(tools_folder(setup)), pin.file) for pin in jars.pins]
    processor = Command(
        name="processor",
        title="Compiling the annotation processor",
        argv=[*javac_argv(setup), "-proc:none", "-cp", ":".join(helpers), "-d", "{out}", "{srcs}"],
        sources=Sources(f"{_GEN}/java", "*.java", at_any_depth=True),
        out="processor",
        out_is_folder=True,
    )
    processing = [
        *("-cp", "classes", "-processorpath", ":".join(["processor", *helpers])),
        *("-processor", "org.tensorflow.processor.OperatorProcessor", "-s", "processor"),
    ]
    sources = replace(JAVA_SOURCES, exclude=())
    steps = [
        *_with_sources(chosen, folder, _GEN, sources.folder),
        Empty(f"{folder}/{MAIN}/java/org/tensorflow/examples", title="Leave the examples out"),
        *_generating(setup, chosen, runtime, folder),
        *as_steps([processor, *jar_commands(setup, sources, JAR, processing)], folder),
    ]
    stage = _compiling("The jar", setup, chosen, steps, paths.join(folder, JAR))
    api_defs = [paths.join(setup.source.root, _API_DEFS)] if setup.source.root else []
    return replace(stage, watched=(*stage.watched, *api_defs))


def _generating(setup: Setup, chosen: Supplies, runtime: str, folder: str) -> list[Action]:
    # As one file, TensorFlow's large headers are read only once.
    whole = "".join(f'#include "{_GEN}/cc/{part}.cc"\n' for part in _GENERATOR_PARTS)
    includes = (".", f"{runtime}/include", f"{runtime}/include/external/com_googlesource_code_re2")
    build = (
        *(tools.compiler_path(setup), "-std=c++17", "-O0", "-DNDEBUG", "-w"),
        *(f"-I{each}" for each in includes),
        # The ops register themselves as their library loads, though nothing calls it.
        *("generator.cc", "-Wl,--no-as-needed"),
        *(paths.join(runtime, name) for name in _LINUX_RUNTIME),
        *("-Xlinker", "-rpath", "-Xlinker", runtime, "-lstdc++", "-lm", "-o", "generator"),
    )
    generate = (
        paths.join(folder, "generator"),
        f"--output_dir={JAVA_SOURCES.folder}",
        "--base_package=org.tensorflow.op",
        "--api_dirs=api_def/base_api,api_def/java_api",
    )
    # It would report, as errors, that CUDA is not there.
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3"}
    return [
        *(
            Copy(
                paths.join(chosen.sources, _API_DEFS, name),
                paths.join(folder, "api_def", name),
                title="Copy the descriptions of the ops",
            )
            for name in ("base_api", "java_api")
        ),
        Write(paths.join(folder, "generator.cc"), whole, title="Write generator.cc"),
        Run(build, folder, title="Compiling the generator of the op classes"),
        Run(generate, folder, quiet, title="Generating the op classes"),
    ]


def _with_sources(chosen: Supplies, folder: str, *parts: str) -> list[Action]:
    """A copy, because the rest of a checkout's headers would shadow the runtime's."""
    return [
        Empty(folder, title="Clear the last build"),
        *(
            Copy(paths.join(chosen.sources, part), paths.join(folder, part), title=f"Copy {part}")
            for part in parts
        ),
    ]


def _compiling(
    title: str, setup: Setup, chosen: Supplies, steps: Sequence[Action], makes: str
) -> Stage:
    """CUDA plays no part in compiling, so it may still be downloading."""
    used = [each for each in chosen.packages if each.kind not in ("cuda", "cudnn")]
    own_tools = (dotted(tool.version) for tool in (chosen.compiler, chosen.jdk) if tool)
    root = setup.source.root
    return Stage(
        title=title,
        steps=_waiting_for([each.id for each in used], steps),
        makes=makes,
        versions=(*(each.stamp for each in used), *own_tools),
        watched=(paths.join(root, "tensorflow/java/src"),) if root else (),
    )


def _waiting_for(packages: Sequence[str], steps: Sequence[Action]) -> tuple[Action, ...]:
    return tuple(replace(step, needs=tuple(packages)) for step in steps)
