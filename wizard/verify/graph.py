"""The graphs that prove a library, and the answers that it must give.

They are encoded here, as protocol buffers, because that is the one form that every release of both
Java APIs accepts. The field numbers are those of TensorFlow's graph.proto, function.proto and
config.proto.
"""

import math
import struct
from collections.abc import Sequence

from wizard.verify.wire import field

PRODUCT, CONVOLUTION = "product", "convolution"
# The op that has XLA compile a function, and fails if XLA cannot.
XLA_LAUNCH = "XlaLaunch"

_ROWS, _INNER, _COLUMNS = 3, 4, 5
_SIDE, _WINDOW, _CHANNELS, _FILTERS = 5, 3, 2, 3
# A GPU may convolve by Fourier transform, which rounds; a wrong sum is off by 1 or more.
_TOLERANCE = 0.05
_FLOAT = 1
_OF_FLOATS = field(6, _FLOAT)
_OFF = 2
_NO_OPTIMIZATION = -1


def _numbers(count: int, step: int) -> list[int]:
    """Small and irregular: exact even in TF32, and a swapped index changes the answer."""
    return [(index * index + index * step) % 13 - 6 for index in range(count)]


_LEFT = _numbers(_ROWS * _INNER, 3)
_RIGHT = _numbers(_INNER * _COLUMNS, 4)
_IMAGE = _numbers(_SIDE * _SIDE * _CHANNELS, 5)
_KERNEL = _numbers(_WINDOW * _WINDOW * _CHANNELS * _FILTERS, 6)

EXPECTED = {
    PRODUCT: [
        sum(_LEFT[row * _INNER + k] * _RIGHT[k * _COLUMNS + column] for k in range(_INNER))
        for row in range(_ROWS)
        for column in range(_COLUMNS)
    ],
    CONVOLUTION: [
        sum(
            _IMAGE[((y + dy) * _SIDE + x + dx) * _CHANNELS + channel]
            * _KERNEL[((dy * _WINDOW + dx) * _CHANNELS + channel) * _FILTERS + out]
            for dy in range(_WINDOW)
            for dx in range(_WINDOW)
            for channel in range(_CHANNELS)
        )
        for y in range(_SIDE - _WINDOW + 1)
        for x in range(_SIDE - _WINDOW + 1)
        for out in range(_FILTERS)
    ],
}


def is_right(node: str, printed: str) -> bool:
    try:
        values = [float(word) for word in printed.split()]
        pairs = list(zip(values, EXPECTED[node], strict=True))
    except ValueError:
        return False
    return all(math.isclose(value, wanted, abs_tol=_TOLERANCE) for value, wanted in pairs)


def graph_def(device: str) -> bytes:
    """Both computations, pinned to "CPU" or "GPU"."""
    pinned = f"/device:{device}:0"
    return b"".join(
        [
            _constant("left", (_ROWS, _INNER), _LEFT),
            _constant("right", (_INNER, _COLUMNS), _RIGHT),
            _constant("image", (1, _SIDE, _SIDE, _CHANNELS), _IMAGE),
            _constant("kernel", (_WINDOW, _WINDOW, _CHANNELS, _FILTERS), _KERNEL),
            _node(PRODUCT, "MatMul", ("left", "right"), pinned, T=_OF_FLOATS),
            _node(
                CONVOLUTION,
                "Conv2D",
                ("image", "kernel"),
                pinned,
                T=_OF_FLOATS,
                strides=field(1, field(3, 1) * 4),
                padding=field(2, "VALID"),
            ),
        ]
    )


def op_graph_def(name: str, op: str, device: str) -> bytes:
    """Return a graph whose node `name` runs this op on a matrix, pinned to the device."""
    pinned = f"/device:{device}:0"
    matrix = _constant("matrix", (_ROWS, _INNER), _LEFT)
    if op != XLA_LAUNCH:
        row = _constant("row", (_INNER,), range(1, _INNER + 1))
        return matrix + row + _node(name, op, ("matrix", "row"), pinned, T=_OF_FLOATS)
    # XLA takes a sine from libdevice, so this needs all of CUDA's tools.
    sine = _function("sine", "Sin", "y", T=_OF_FLOATS)
    one_float = field(1, _OF_FLOATS)
    # XlaLaunch has no shape function, so it can be imported only in a call that infers no shapes.
    launch = _function(
        "launch",
        XLA_LAUNCH,
        "results",
        Tconstants=field(1, b""),
        Targs=one_float,
        Nresources=field(3, 0),
        Tresults=one_float,
        function=field(10, field(1, "sine")),
    )
    call = _node(name, "launch", ("matrix",), pinned, _disable_call_shape_inference=field(5, True))
    return matrix + call + field(2, sine + launch)


def _function(name: str, op: str, output: str, **attributes: bytes) -> bytes:
    """Return, as a field of a library, a function that applies one op to a tensor of floats."""
    argument, result = (field(1, each) + field(3, _FLOAT) for each in ("argument", "result"))
    signature = field(1, name) + field(2, argument) + field(3, result)
    body = _node_def("body", op, ("argument",), "", **attributes)
    returned = field(1, "result") + field(2, f"body:{output}:0")
    return field(1, field(1, signature) + field(3, body) + field(4, returned))


def session_config() -> bytes:
    allow_growth = field(6, field(4, True))
    no_soft_placement = field(7, False)
    # Either optimizer would work the constants out on the CPU, and leave the GPU nothing to do.
    no_classic_optimizer = field(3, field(3, _NO_OPTIMIZATION))
    no_grappler = field(10, field(3, _OFF) + field(19, True))
    return allow_growth + no_soft_placement + field(10, no_classic_optimizer + no_grappler)


def model_config() -> bytes:
    """As a program would run a model, but taking only the GPU memory that it needs."""
    allow_growth = field(6, field(4, True))
    soft_placement = field(7, True)
    return allow_growth + soft_placement


def zeros(name: str, dtype: int, shape: Sequence[int]) -> bytes:
    """A constant with no values given is zeros, or empty text."""
    return _constant_of(name, dtype, shape, b"")


def _constant(name: str, shape: Sequence[int], values: Sequence[int]) -> bytes:
    return _constant_of(name, _FLOAT, shape, struct.pack(f"<{len(values)}f", *values))


def _constant_of(name: str, dtype: int, shape: Sequence[int], content: bytes) -> bytes:
    dimensions = b"".join(field(2, field(1, size)) for size in shape)
    tensor = field(1, dtype) + field(2, dimensions) + field(4, content)
    return _node(name, "Const", (), "/device:CPU:0", dtype=field(6, dtype), value=field(8, tensor))


def _node(name: str, op: str, inputs: Sequence[str], device: str, **attributes: bytes) -> bytes:
    """Return a node as a field of a graph."""
    return field(1, _node_def(name, op, inputs, device, **attributes))


def _node_def(name: str, op: str, inputs: Sequence[str], device: str, **attributes: bytes) -> bytes:
    fields = [
        field(1, name),
        field(2, op),
        *(field(3, each) for each in inputs),
        field(4, device),
        *(field(5, field(1, key) + field(2, value)) for key, value in attributes.items()),
    ]
    return b"".join(fields)
