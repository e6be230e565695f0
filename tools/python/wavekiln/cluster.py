"""Graphs on a Dask cluster. Install wavekiln[dask]."""

import functools
import itertools
import math
import os
import uuid
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import dask.array as da
from dask.delayed import delayed
from dask.highlevelgraph import HighLevelGraph
from distributed import Client, Future

from . import _core
from ._device import all_devices, get_device, set_device
from ._dtypes import DTYPES, Array, Type, as_array, empty, from_tensor, to_tensor, type_of
from ._errors import Error, LimitError
from ._files import Recording, in_file_order
from ._graph import Graph, Values

__all__ = ["assign_devices", "map_chunks", "map_files"]

Box = tuple[Sequence[int], Sequence[int]]  # A start and a shape.
Result = tuple[list[Array], list[list[Array]], dict[str, Array]]  # Stored, totals and carried.


def assign_devices(client: Client) -> dict[str, str]:
    """Deals each machine's GPUs out to its workers, else its CPU. Gives their devices' names."""
    machines = defaultdict(list)
    for worker in sorted(client.nthreads()):
        machines[worker.rpartition(":")[0]].append(worker)
    names: dict[str, str] = {}
    for workers in machines.values():
        for turn, worker in enumerate(workers):
            names |= client.run(_take_device, turn, workers=[worker])
    return names


def _take_device(turn: int) -> str:
    gpus = [device.index for device in all_devices() if not device.is_software]
    set_device(gpus[turn % len(gpus)] if gpus else "cpu")
    return get_device().info.name


def map_files(
    client: Client,
    graph: Graph,
    paths: Iterable[str | os.PathLike[str]],
    *,
    read: Values | None = None,
    **kwargs: Any,
) -> list[Future]:
    """A future for each file's results, so a bad file fails alone. Workers must see the paths.

    `read` has options for Graph.open. The rest are the other inputs, and parameters.
    """
    run = partial(_run_file, graph, read or {}, kwargs)
    return list(
        client.map(
            run, [os.path.abspath(path) for path in paths], key=f"wavekiln-{uuid.uuid4().hex}"
        )
    )


def _run_file(graph: Graph, read: Values, kwargs: Values, path: str) -> Any:
    input = next(name for name in graph.inputs if name not in kwargs)
    return graph(**{input: graph.open(path, input, **read)}, **kwargs)


def map_chunks(graph: Graph, *args: Any, chunk_bytes: int = 64 << 20, **kwargs: Any) -> Any:
    """As a call of the graph, but its results are Dask arrays that are yet to be computed.

    Inputs are Dask arrays, NumPy arrays, or files that the workers can see. Each task takes about
    `chunk_bytes` of device memory. Halos, reductions and carried state follow from the graph. A job
    that cannot be cut so, such as one long FFT, is a single task, and its worker holds the results.
    """
    inputs, params = graph.bind(args, kwargs)
    for name, x in inputs.items():
        if not isinstance(x, da.Array | Recording):
            inputs[name] = da.from_array(as_array(x), name=False)
        elif any(map(math.isnan, x.shape)):
            raise Error(f"the shape of '{name}' is not known; call its compute_chunk_sizes()")
    types = {name: type_of(x) for name, x in inputs.items()}
    job = _Job(uuid.uuid4().hex, graph, types, params, chunk_bytes)
    try:
        outputs = _Planner(job, inputs).outputs()
    except LimitError:
        return graph.unwrap(_on_one_worker(job, inputs))
    return graph.unwrap(in_file_order(inputs, outputs))


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to cut the graph as the client did."""

    token: str
    graph: Graph = field(compare=False)
    types: dict[str, Type] = field(compare=False)
    params: Values = field(compare=False)
    chunk_bytes: int


@functools.lru_cache(8)
def _partition(job: _Job) -> _core.Partition:
    return _core.Partition(job.graph.core, job.types, job.params, job.chunk_bytes)


def _run_task(number: int, job: _Job, carried: dict[str, Array], *reads: Array) -> Result:
    device = get_device()
    runner = device.kept("tasks", lambda: _core.TaskRunner(device.core))
    seeds = {key: to_tensor(x) for key, x in carried.items()}
    stored, totals, seeds = _partition(job).run(number, list(map(to_tensor, reads)), seeds, runner)
    return (
        list(map(from_tensor, stored)),
        [list(map(from_tensor, fields)) for fields in totals],
        {key: from_tensor(x) for key, x in seeds.items()},
    )


def _run_whole(job: _Job, files: Values, names: list[str], *arrays: Array) -> Values:
    return job.graph.run(files | dict(zip(names, arrays, strict=True)), job.params)


def _on_one_worker(job: _Job, inputs: Values) -> dict[str, da.Array]:
    files = {name: x for name, x in inputs.items() if isinstance(x, Recording)}
    arrays = {name: x for name, x in inputs.items() if name not in files}
    run = delayed(partial(_run_whole, job, files, list(arrays)), name=f"wavekiln-{job.token}")
    results = run(*arrays.values())
    types = job.graph.core.infer(job.types, job.params)
    likes = {
        name: da.empty(shape, dtype=DTYPES[dtype], chunks=-1)
        for name, (dtype, shape) in types.items()
    }
    return {
        name: da.from_delayed(results[name], like.shape, like.dtype)
        for name, like in in_file_order(inputs, likes).items()
    }


def _finish(fold: int, numbers: list[int], job: _Job, *totals: list[Array]) -> Array:
    parts = [(n, list(map(to_tensor, fields))) for n, fields in zip(numbers, totals, strict=True)]
    return from_tensor(_partition(job).finish(fold, parts))


def _pick(path: Sequence[Any], value: Any, *checks: None) -> Any:
    return functools.reduce(lambda part, index: part[index], path, value)


def _check(message: str, failed: Array) -> None:
    if failed:
        raise Error(message)


def _assemble(type: Type, places: list[tuple[slice, ...]], *pieces: Array) -> Array:
    whole = empty(type)
    for place, piece in zip(places, pieces, strict=True):
        whole[place] = piece
    return whole


def _constant(value: Any) -> Any:
    return value


class _Planner:
    """Writes a partition as Dask's tasks. Only keys are arguments, lest Dask look into the rest."""

    def __init__(self, job: _Job, inputs: Values) -> None:
        self.job = job
        self.plan = _partition(job).describe()
        self.tasks: dict[Hashable, Any] = {}
        self.arrays = [x for x in inputs.values() if isinstance(x, da.Array)]
        # For each value: the key of a recording, or the name and the edges of its chunks.
        self.files: dict[int, Hashable] = {}
        self.chunked: dict[int, tuple[str, list[list[int]]]] = {}
        self.job_key = self.add("job", partial(_constant, job))
        for name, value in self.plan["inputs"].items():
            x = inputs[name]
            if isinstance(x, Recording):
                self.files[value] = self.add("file", partial(_constant, x))
            else:
                self.chunked[value] = x.name, [[0, *itertools.accumulate(c)] for c in x.chunks]
        for number in range(len(self.plan["passes"])):
            self.add_pass(number)

    def name(self, kind: str) -> str:
        return f"wavekiln_{kind}-{self.job.token}"

    def add(self, kind: str, *task: Any) -> Hashable:
        key = self.name(kind), len(self.tasks)
        self.tasks[key] = task
        return key

    def read(self, value: int, box: Box) -> Hashable:
        """Chunks are cut where they are, so only halos travel."""
        spans = [slice(first, first + size) for first, size in zip(*box, strict=True)]
        if value in self.files:
            return self.add("read", partial(_pick, [tuple(spans)]), self.files[value])
        name, edges = self.chunked[value]
        touched = [
            range(bisect_right(e, s.start) - 1, bisect_left(e, s.stop))
            for e, s in zip(edges, spans, strict=True)
        ]
        places, pieces = [], []
        for index in itertools.product(*touched):
            inside, place = [], []
            for i, e, span in zip(index, edges, spans, strict=True):
                first, last = max(e[i], span.start), min(e[i + 1], span.stop)
                inside.append(slice(first - e[i], last - e[i]))
                place.append(slice(first - span.start, last - span.start))
            places.append(tuple(place))
            pieces.append(self.add("cut", partial(_pick, [tuple(inside)]), (name, *index)))
        type = self.plan["types"][value][0], tuple(box[1])
        return self.add("join", partial(_assemble, type, places), *pieces)

    def add_pass(self, number: int) -> None:
        patch, stored, folds = self.plan["passes"][number]
        runs: dict[int, Hashable] = {}
        nothing = self.add("start", dict)
        for n, (its_pass, (start, _), reads, follows) in enumerate(self.plan["tasks"]):
            if its_pass != number:
                continue
            carried = self.add("carry", partial(_pick, [2]), runs[n - 1]) if follows else nothing
            pieces = [self.read(*read) for read in reads]
            runs[n] = self.add("run", partial(_run_task, n), self.job_key, carried, *pieces)
            index = [first // size for first, size in zip(start, patch, strict=True)]
            for i, value in enumerate(stored):
                self.tasks[self.name(f"value{value}_{number}"), *index] = (
                    partial(_pick, [0, i]),
                    runs[n],
                )
        for value in stored:
            shape = self.plan["types"][value][1]
            self.chunked[value] = (
                self.name(f"value{value}_{number}"),
                [[*range(0, size, step), size] for size, step in zip(shape, patch, strict=True)],
            )
        for i, fold in enumerate(folds):
            totals = [self.add("total", partial(_pick, [1, i]), run) for run in runs.values()]
            name, shape = self.name(f"fold{fold}"), self.plan["types"][fold][1]
            self.tasks[name, *[0] * len(shape)] = (
                partial(_finish, fold, list(runs)),
                self.job_key,
                *totals,
            )
            self.chunked[fold] = name, [[0, size] for size in shape]

    def outputs(self) -> dict[str, da.Array]:
        checks = [
            self.add("check", partial(_check, message), (self.chunked[value][0],))
            for message, value in self.plan["checks"]
        ]
        results = {}
        for number, (output, value) in enumerate(self.plan["outputs"]):
            dtype, shape = self.plan["types"][value]
            if 0 in shape:
                results[output] = da.empty(shape, dtype=DTYPES[dtype], chunks=-1)
                continue
            source, edges = self.chunked[value]
            name = self.name(f"output{number}")
            indices = itertools.product(*(range(len(e) - 1) for e in edges))
            own = {(name, *i): (partial(_pick, []), (source, *i), *checks) for i in indices}
            graph = HighLevelGraph.from_collections(name, self.tasks | own, self.arrays)
            chunks = [[b - a for a, b in itertools.pairwise(e)] for e in edges]
            results[output] = da.Array(graph, name, chunks, meta=empty((dtype, (0,) * len(shape))))
        return results
