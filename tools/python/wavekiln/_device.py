"""Devices, their arrays, and what has been compiled for them."""

import os
import threading
import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from . import _core
from ._dtypes import Array, Type, as_array, empty, type_of
from ._errors import Error
from ._operators import Operators

_MOST_KEPT = 256
_SHARE_KEPT = 4  # Of the device's memory.


class Device:
    """`selector` is an index or a part of a name. The default is the best kind that there is."""

    def __init__(self, selector: int | str = "") -> None:
        self.core = _core.open_device(str(selector))
        self.info = self.core.info
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()
        if self.info.is_software and selector == "":
            warnings.warn(
                f"wavekiln runs on {self.info.name}, a software device, not on a GPU", stacklevel=2
            )

    def __repr__(self) -> str:
        return f"<wavekiln.Device {self.info.index}: {self.info.name}>"

    def synchronize(self) -> None:
        """Waits for the work on device arrays, and raises any fault in its data."""
        self.core.synchronize()

    def kept(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """What `make` gave for this key, unless it has since aged out."""
        _core.check_not_forked()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        made = make()
        with self._lock:
            made = self._kept.setdefault(key, made)
            excess = (
                sum(each.device_bytes for each in self._kept.values())
                - self.info.memory_bytes // _SHARE_KEPT
            )
            while len(self._kept) > _MOST_KEPT or (excess > 0 and len(self._kept) > 1):
                excess -= self._kept.popitem(last=False)[1].device_bytes
        return made


class DeviceArray(Operators):
    """An array in a device's memory. Work on it is queued, and its results stay there too."""

    __slots__ = ("_type", "device", "key", "tensor")

    def __init__(self, device: Device, tensor: _core.DeviceTensor, type: Type) -> None:
        self.device, self.tensor, self._type = device, tensor, type
        self.key = device, type

    @property
    def type(self) -> Type:
        return self._type

    def numpy(self) -> Array:
        """Waits, and copies it to the host."""
        array = empty(self._type)
        self.device.core.download(self.tensor, array)
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise Error("a device array must be copied to reach the host")
        return self.numpy().astype(dtype or self.dtype, copy=False)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.numpy(),)

    def __repr__(self) -> str:
        return f"<wavekiln.DeviceArray {self._type[0]}{list(self.shape)}>"


_default: Device | None = None
_opening = threading.Lock()


def devices() -> list[_core.DeviceInfo]:
    """Each has an index, a name, memory_bytes and is_software."""
    return _core.devices()


def get_device() -> Device:
    """The one that host arrays go to. At first, that is what WAVEKILN_DEVICE selects."""
    global _default
    _core.check_not_forked()
    with _opening:
        _default = _default or Device(os.environ.get("WAVEKILN_DEVICE", ""))
        return _default


def set_device(device: Device | int | str) -> None:
    global _default
    _default = device if isinstance(device, Device) else Device(device)


def to_device(x: Any, device: Device | None = None) -> DeviceArray:
    """A copy of a host array; or a device array itself, if it is already there."""
    if isinstance(x, DeviceArray) and device in (None, x.device):
        return x
    array, device = as_array(x), device or get_device()
    return DeviceArray(device, device.core.upload(type_of(array), array), type_of(array))
