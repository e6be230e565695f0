"""A graph on samples that are still coming."""

import warnings
from typing import Any

import numpy as np

from . import _core
from ._device import get_device
from ._dtypes import DTYPES, Type, from_tensor, is_number, to_tensor


class Live:
    """See Graph.live. `push` and `finish` give what has become final, or None.

    That is an array, or with several outputs a dict of those that have something new.
    """

    def __init__(
        self,
        graph: _core.Graph,
        blocks: dict[str, Type],
        others: dict[str, _core.Source],
        params: dict[str, Any],
        controls: dict[str, Any],
    ) -> None:
        self._graph = graph
        self._input, self._outputs = next(iter(blocks), ""), graph.outputs()
        first = {name: to_tensor(self._typed(name, value)) for name, value in controls.items()}
        self._dtypes = {name: DTYPES[tensor.type[0]] for name, tensor in first.items()}
        self._run, notices = _core.start_live(
            get_device().core, graph, self._input, blocks, others, params, first
        )
        for notice in notices:
            warnings.warn(notice, stacklevel=3)

    def _typed(self, name: str, value: Any) -> Any:
        """A Python number takes its input's dtype, or else single precision."""
        if not is_number(value):
            return value
        if name not in self._graph.inputs():
            return float(value)
        dtype = self._graph.dtype_of_input(name)
        return np.asarray(value, DTYPES[dtype] if dtype else np.result_type(np.float32, value))

    @property
    def latency(self) -> dict[str, int]:
        """For each output that comes live: the most samples of the first input that it lags by."""
        return self._run.latencies()

    def push(self, samples: Any) -> Any:
        """Any number of them; or a dict, for several inputs."""
        for name, x in (samples if isinstance(samples, dict) else {self._input: samples}).items():
            self._run.push(name, to_tensor(x))
        return self._taken()

    def set(self, **controls: Any) -> None:
        """They count from the next sample that is pushed. Any thread may call this."""
        for name, value in controls.items():
            array = np.asarray(value)
            if name in self._dtypes and np.can_cast(array.dtype, self._dtypes[name], "same_kind"):
                array = array.astype(self._dtypes[name])
            self._run.set(name, to_tensor(array))

    def finish(self) -> Any:
        self._run.finish()
        return self._taken()

    def _taken(self) -> Any:
        new = {name: from_tensor(x) for name in self._outputs if (x := self._run.take(name))}
        return new.get(self._outputs[0]) if len(self._outputs) == 1 else new or None
