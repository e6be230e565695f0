"""Devices, their arrays, and what has been compiled for them."""

import threading
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from . import _core
from ._dtypes import Array, Type, as_array, as_dense, described, empty, type_of
from ._errors import Error
from ._operators import Operators

_MOST_KEPT = 256
_SHARE_KEPT = 4  # Of the device's memory.

_threads = 0
_opened: "weakref.WeakSet[Device]" = weakref.WeakSet()


class Device:
    """`selector` is an index, a part of a name, "cpu", or "auto": the best GPU, else "cpu".

    The default is WAVEKILN_DEVICE, or else "auto". An empty one means the best Vulkan device.
    """

    def __init__(self, selector: int | str | None = None) -> None:
        selector = _core.default_selector() if selector is None else selector
        self.core = _core.open_device(str(selector), _threads)
        self.info = self.core.info
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()
        _opened.add(self)
        if self.info.is_software and selector == "":
            warnings.warn(
                f"wavekiln runs on {self.info.name}, a software device, not on a GPU", stacklevel=2
            )

    def __repr__(self) -> str:
        index = "" if self.info.is_cpu else f"{self.info.index}: "
        return f"<wavekiln.Device {index}{self.info.name}>"

    @property
    def threads(self) -> int:
        """The most that work on one job. Only the CPU has more than 1."""
        return self.core.threads

    def readable(self, x: Any) -> Array:
        """The array itself if the device can read it where it lies, or else a dense copy."""
        array = as_array(x)
        if array.flags.c_contiguous or (
            self.info.is_cpu and not any(stride % array.itemsize for stride in array.strides)
        ):
            return array
        return as_dense(array)

    def synchronize(self) -> None:
        """Waits for the work on device arrays, and raises any fault in its data."""
        self.core.synchronize()

    def found(self, key: Hashable) -> Any:
        """What is kept for this key, or None."""
        self.core.check_not_forked()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def kept(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """What `make` gave for this key, unless it has since aged out."""
        if (found := self.found(key)) is not None:
            return found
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

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0  # The host, since no consumer takes Vulkan's buffers.

    def __dlpack__(self, *, dl_device: Any = None, copy: bool | None = None, **_: Any) -> object:
        """Waits. The device cpu shares its memory, and any other is copied to the host."""
        is_shared = self.device.info.is_cpu and not copy
        if dl_device not in (None, self.__dlpack_device__()) or (copy is False and not is_shared):
            raise BufferError(f"an array on {self.device.info.name} can only be copied to the host")
        return _core.to_dlpack(self.device.core, self.tensor, not is_shared)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.numpy(),)

    def __repr__(self) -> str:
        is_small = self.size <= np.get_printoptions()["threshold"]
        values = f"\n{self.numpy()}" if is_small else ""
        return f"<wavekiln.DeviceArray {described(self._type)} on {self.device.info.name}{values}>"


_default: Device | None = None
_opening = threading.Lock()


def devices() -> list[_core.DeviceInfo]:
    """Vulkan's. Each has an index, a name, memory_bytes, is_software and is_cpu."""
    return _core.devices(False)


def all_devices() -> list[_core.DeviceInfo]:
    """Those, if there are any, and last the CPU."""
    return _core.devices(True)


def set_threads(count: int) -> None:
    """The most threads for one job on the CPU, from now on. No result depends on it.

    0 restores the default: WAVEKILN_THREADS, or else the cores that the process may use.
    """
    global _threads
    for device in [_core.open_device("cpu", count), *(each.core for each in _opened)]:
        device.threads = count
    _threads = count


def get_device() -> Device:
    """The one that host arrays go to. At first, that is Device()."""
    global _default
    with _opening:
        _default = _default or Device()
    _default.core.check_not_forked()
    return _default


def is_default(device: Device) -> bool:
    return device is _default


def set_device(device: Device | int | str) -> None:
    global _default
    _default = device if isinstance(device, Device) else Device(device)


def to_device(x: Any, device: Device | None = None) -> DeviceArray:
    """A copy of a host array; or a device array itself, if it is already there."""
    if isinstance(x, DeviceArray) and device in (None, x.device):
        return x
    array, device = as_dense(x), device or get_device()
    return DeviceArray(device, device.core.upload(type_of(array), array), type_of(array))
