"""A runtime that the user names, with what only its libraries themselves can tell."""

from dataclasses import replace

from wizard.base.errors import InputError
from wizard.base.versions import parse_version
from wizard.model.machine import Runtime
from wizard.probes.runtime import inspect_runtime
from wizard.system.host import Host


def inspect_named_runtime(host: Host, path: str) -> Runtime:
    runtime = inspect_runtime(host, path)
    # A wheel says all this itself. The C archives say nothing.
    return runtime if runtime.has_gpu_code is not None else _with_gpu_code(runtime)


def _with_gpu_code(runtime: Runtime) -> Runtime:
    # Imported late, as the readers of libraries are slow to load.
    from wizard.verify.capability_checks import capability_names
    from wizard.verify.fatbin import read_kernels
    from wizard.verify.known_libraries import find_release
    from wizard.verify.reader import read_binary

    try:
        kernels = read_kernels(map(read_binary, runtime.libraries))
    except InputError:
        return runtime
    code, release = kernels.hand_written, find_release(ptx=kernels.ptx_version)
    return replace(
        runtime,
        has_gpu_code=bool(code),
        capabilities=",".join(capability_names({each for each in code if each.suffix != "f"})),
        cuda=parse_version(release.name) if release else (),
    )
