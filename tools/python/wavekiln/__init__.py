"""Signal-processing graphs on any GPU that has Vulkan, and on any CPU.

features = wk.load("logmel")(audio)

@wk.jit
def matched(x, h):
    return abs(wk.ifft(wk.fft(x) * h))
"""

from . import _core, _numpy, ndimage, ops, scipy_fft, signal  # noqa: F401
from ._device import (
    Device,
    DeviceArray,
    all_devices,
    devices,
    get_device,
    set_device,
    set_threads,
    to_device,
)
from ._dtypes import Spec, bfloat16, cint16, cint32, cint64
from ._errors import Error, LimitError, UnsupportedError
from ._files import Recording
from ._graph import Compiled, Graph
from ._jit import Jit, jit
from ._live import Live
from ._load import Model, load
from ._operand import Operand
from ._scan import scan
from .ops import *  # noqa: F403

# isort: split
from ._gradients import grad, value_and_grad, vjp  # type: ignore[assignment]

__version__: str = _core.version
# The ops are left out, since some have the names of Python's own functions.
__all__ = [
    "Compiled",
    "Device",
    "DeviceArray",
    "Error",
    "Graph",
    "Jit",
    "LimitError",
    "Live",
    "Model",
    "Operand",
    "Recording",
    "Spec",
    "UnsupportedError",
    "all_devices",
    "bfloat16",
    "cint16",
    "cint32",
    "cint64",
    "devices",
    "get_device",
    "grad",
    "jit",
    "load",
    "ndimage",
    "ops",
    "scan",
    "scipy_fft",
    "set_device",
    "set_threads",
    "signal",
    "to_device",
    "value_and_grad",
    "vjp",
]
