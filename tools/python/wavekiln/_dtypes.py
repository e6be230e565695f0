"""Between NumPy's values and the engine's."""

import importlib.util
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._errors import Error

Array = NDArray[Any]
Type = tuple[str, tuple[int, ...]]  # The engine's name of a dtype, and a shape.

cint16, cint32, cint64 = (np.dtype([("re", part), ("im", part)]) for part in ["i2", "i4", "i8"])
_PLAIN = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16"
DTYPES: dict[str, np.dtype[Any]] = {d.name: d for d in map(np.dtype, _PLAIN.split())}
# NumPy has no bfloat16. Without the package that adds one, such arrays hold bits.
bfloat16: np.dtype[Any] = np.dtype(
    importlib.import_module("ml_dtypes").bfloat16 if importlib.util.find_spec("ml_dtypes") else "V2"
)
DTYPES |= {"cint16": cint16, "cint32": cint32, "cint64": cint64, "bfloat16": bfloat16}
NAMES = {np.dtype("V2"): "bfloat16"} | {dtype: name for name, dtype in DTYPES.items()}


class Spec(NamedTuple):
    """Stands for an array where only its type matters."""

    shape: tuple[int, ...]
    dtype: DTypeLike = "float32"


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str) and dtype in DTYPES:
        return dtype
    name = NAMES.get(dtype if isinstance(dtype, np.dtype) else np.dtype(dtype))
    if name is None:
        raise Error(f"the dtype {np.dtype(dtype)} is not one of {', '.join(DTYPES)}")
    return name


def described(type: Type) -> str:
    return f"{type[0]}{list(type[1])}"


def type_of(x: Any) -> Type:
    return dtype_name(x.dtype), tuple(x.shape)


def _from_dlpack(x: Any) -> Any:
    # PyTorch may keep a negation or a conjugate as a flag, which DLPack does not carry.
    for resolve in ["resolve_conj", "resolve_neg"]:
        x = getattr(x, resolve)() if hasattr(x, resolve) else x
    dtype = getattr(x, "dtype", None)
    if str(dtype) == "torch.bfloat16":
        return np.from_dlpack(x.view(sys.modules["torch"].int16)).view(bfloat16)
    # NumPy takes only some of its dtypes that way, so what knows those converts itself.
    return x if isinstance(dtype, np.dtype) and hasattr(x, "__array__") else np.from_dlpack(x)


def as_array(x: Any) -> Array:
    """Aligned, and in the machine's byte order. It is copied only if it was not."""
    if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__"):
        x = _from_dlpack(x)
    if isinstance(x, np.ma.MaskedArray):
        raise Error("a masked array would lose its mask; call its filled() first")
    array = np.asarray(x)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="), "C")


def as_dense(x: Any) -> Array:
    """C-contiguous too."""
    return np.asarray(as_array(x), order="C")


def empty(type: Type) -> Array:
    return np.empty(type[1], DTYPES[type[0]])


def to_tensor(x: Any) -> _core.Tensor:
    array = as_dense(x)
    return _core.Tensor(type_of(array), array)


def from_tensor(tensor: _core.Tensor) -> Array:
    name, shape = tensor.type
    return np.frombuffer(memoryview(tensor), DTYPES[name]).reshape(shape)


def is_number(x: object) -> bool:
    """As in NumPy 2, only Python's own numbers yield to the other operand's type."""
    return isinstance(x, int | float | complex | _core.Param) and not isinstance(x, np.generic)


def to_attr(value: Any) -> Any:
    """Plain numbers, text and tuples, which can also be the key of a cache."""
    if isinstance(value, np.dtype | type):
        return dtype_name(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, complex):
        return value.real, value.imag
    return tuple(map(to_attr, value)) if isinstance(value, list | tuple | range) else value


def to_attrs(values: dict[str, Any]) -> dict[str, Any]:
    return {name: to_attr(value) for name, value in values.items() if value is not None}
