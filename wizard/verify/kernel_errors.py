"""Says why a GPU kernel failed, whether it was the wizard's or a model's, and what to do."""

import re

from wizard.model.instruction import Instruction
from wizard.verify.capability_checks import newer_driver

_SETUP = ("tf-jni-wizard setup",)
_GET_CUDA_TOOLS = (
    "If you have a CUDA toolkit, set the variable XLA_FLAGS to --xla_gpu_cuda_data_dir=FOLDER, "
    "where FOLDER holds its folders bin and nvvm. Or use the folder or the dependency that this "
    "command makes, which needs no variable:"
)
# The first that matches is the cause: a missing tool may lead on to one of the driver's errors.
_CAUSES = (
    (
        "libdevice (not found|file not found)|Can't find libdevice",
        "TensorFlow did not find CUDA's libdevice, with which it compiles GPU code.",
        Instruction(_GET_CUDA_TOOLS, _SETUP),
    ),
    (
        "(Couldn't find a suitable version of|Couldn't invoke|Failed to launch) ptxas"
        "|No PTX compilation provider",
        "TensorFlow could not start CUDA's ptxas, with which it compiles GPU code.",
        Instruction(_GET_CUDA_TOOLS, _SETUP),
    ),
    (
        "UNSUPPORTED_PTX_VERSION|compiled with an unsupported toolchain",
        "The NVIDIA driver is too old to compile this GPU code.",
        newer_driver(),
    ),
    (
        "INVALID_PTX|NO_BINARY_FOR_GPU|no kernel image is available|invalid device function"
        "|PTX JIT compilation failed|ptxas too old",
        "This TensorFlow has no GPU code that the card can run.",
        Instruction("Let the wizard find or build a TensorFlow for this card:", _SETUP),
    ),
)


def known_cause(output: str) -> tuple[str, Instruction] | None:
    """Return the cause, as a sentence, and the fix; None if the output names no known cause."""
    found = ((cause, fix) for pattern, cause, fix in _CAUSES if re.search(pattern, output))
    return next(found, None)
