"""Libraries in one process, each from a host array to a new host array."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import wavekiln as wk
from peer_jobs import Job, Json, check
from peers import Array, Peer

ROUNDS = 3
LEAST_SAMPLE_MS = 1  # A shorter call is repeated.
Work = Callable[[], Array]


@dataclass
class Race:
    title: str
    ours: Work
    theirs: dict[str, Work]


@dataclass
class Row:
    """Of the table: races whose ratios should have `goal` as their mean, and none under `floor`."""

    title: str
    races: Iterable[Race]
    goal: float = 0
    floor: float = 0


def load(graph: Json | str) -> wk.Graph:
    if isinstance(graph, str):
        return wk.load(graph)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        Path(file.name).write_text(json.dumps(graph))
        return wk.load(file.name)


def run(graph: Json) -> Array:
    return load(graph)()


def ours(job: Job) -> Work:
    # NumPy has no complex integers, so the peers get pairs.
    inputs = {
        name: x.view(wk.cint16)[..., 0] if x.dtype == "int16" else x
        for name, x in job.inputs.items()
    }
    graph = load(job.graph)
    return partial(graph, *(inputs[name] for name in graph.inputs), **job.params)


def theirs(peer: Peer, job: Job) -> Work:
    function = peer.compile(partial(job.function, peer))
    tables = [peer.upload(x) for x in job.tables]
    return lambda: peer.download(function(*map(peer.upload, job.inputs.values()), *tables))


def race_of(job: Job, rivals: list[Peer]) -> Race:
    return Race(job.title, ours(job), {p.name: theirs(p, job) for p in rivals if job.suits(p)})


def milliseconds(work: Work, calls: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) * 1e3 / calls


def rest() -> None:
    """Some peers' threads spin long after their work."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.005)
        if time.process_time() - start < 0.001:
            return


def medians(works: dict[str, Work], runs: int) -> dict[str, float]:
    """They take turns, so that a change in the machine's speed meets all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    rounds = min(ROUNDS, runs)
    for _ in range(rounds):
        for name, work in works.items():
            work()
            first = milliseconds(work)
            calls = int(LEAST_SAMPLE_MS / first) + 1
            times[name] += [milliseconds(work, calls) for _ in range(-(-runs // rounds))]
            if runs > 1:
                rest()
    return {name: statistics.median(each) for name, each in times.items()}


def ratio_of(race: Race, runs: int) -> tuple[float, str]:
    """Prints its times. Gives our speed as a multiple of the fastest peer's, and that peer."""
    want = race.ours()
    for name, work in race.theirs.items():
        check(race.title, name, work(), want)
    times = medians({"wavekiln": race.ours} | race.theirs, runs)
    fastest = min(race.theirs, key=times.__getitem__)
    ratio = times[fastest] / times["wavekiln"]
    cells = ", ".join(f"{name} {ms:.3g}" for name, ms in times.items())
    print(f"{ratio:5.2f}  {race.title}: {cells}", flush=True)
    return ratio, fastest


def line_of(row: Row, runs: int) -> str:
    results = [ratio_of(race, runs) for race in row.races if race.theirs]
    if not results:
        return f"| {row.title} | no peer is installed, or no size fits | | | |"
    ratios, fastest = zip(*results, strict=True)
    mean = statistics.geometric_mean(ratios)

    def verdict(ratio: float, goal: float) -> str:
        return f"{goal:g}{', missed' if ratio < goal else ''}" if goal else ""

    goals = "; ".join(filter(None, [verdict(mean, row.goal), verdict(min(ratios), row.floor)]))
    against = ", ".join(sorted(set(fastest)))
    return f"| {row.title} | {against} | {mean:.2f} | {min(ratios):.2f} | {goals} |"
