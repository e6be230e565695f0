"""The CPU back end beside its peers, in one process, from a host array to a new host array."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peer_jobs
import peers
import wavekiln as wk
from peer_jobs import Job, Json
from peers import Array, Peer

ROUNDS = 3
REST_SECONDS = 0.25  # Some peers' threads spin that long after their work.
Work = Callable[[], object]


def load(graph: Json | str) -> wk.Graph:
    if isinstance(graph, str):
        return wk.load(graph)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        Path(file.name).write_text(json.dumps(graph))
        return wk.load(file.name)


def run(graph: Json) -> Array:
    return load(graph)()


def milliseconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def medians(works: dict[str, Work], runs: int) -> dict[str, float]:
    """They take turns, so that a change in the machine's speed meets all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            work()
            times[name] += [milliseconds(work) for _ in range(-(-runs // ROUNDS))]
            time.sleep(REST_SECONDS if runs > 1 else 0)
    return {name: statistics.median(each) for name, each in times.items()}


def ours(job: Job) -> Work:
    # NumPy has no complex integers, so the peers get pairs.
    inputs = {
        name: x.view(wk.cint16)[..., 0] if x.dtype == "int16" else x
        for name, x in job.inputs.items()
    }
    return partial(load(job.graph), **inputs)


def theirs(peer: Peer, job: Job) -> Work:
    function = peer.compile(partial(job.function, peer))
    tables = [peer.upload(x) for x in job.tables]
    return lambda: peer.download(function(*map(peer.upload, job.inputs.values()), *tables))


def race(job: Job, rivals: list[Peer], runs: int) -> float:
    """Prints the job's row, and gives wavekiln's speed as a multiple of the fastest peer's."""
    works = {"wavekiln": ours(job)} | {p.name: theirs(p, job) for p in rivals if job.suits(p)}
    want = works["wavekiln"]()
    for name, work in works.items():
        job.check(name, work(), want)
    times = medians(works, runs)
    ratio = min(ms for name, ms in times.items() if name != "wavekiln") / times["wavekiln"]
    names = ["wavekiln", *(peer.name for peer in rivals)]
    cells = " | ".join(f"{times[name]:.3g}" if name in times else "" for name in names)
    print(f"| {job.title} | {cells} | {ratio:.2f} |", flush=True)
    return ratio


def many_lengths() -> None:
    """It must come first, so that nothing of wavekiln's is warm."""
    lengths = np.random.default_rng(0).choice(np.arange(16000, 160000), 100, replace=False)
    clips = [peer_jobs.noise("float32", 1, int(length)) for length in lengths]
    got: list[Array] = []
    own = milliseconds(lambda: got.extend(wk.load("logmel")(clip) for clip in clips[:50]))
    job, numpy = peer_jobs.logmel(1, run), peers.NumPy()
    for clip, features in zip(clips, got, strict=False):
        job.check("NumPy", job.function(numpy, clip, *job.tables), features)
    other = milliseconds(lambda: [job.function(numpy, clip, *job.tables) for clip in clips[:50]])
    print(f"50 clips of 1 to 10 s, the first call included: {own:.1f} ms, and NumPy {other:.1f}")

    calls = [partial(wk.load("logmel"), clip) for clip in clips[50:]]
    extra = statistics.median(milliseconds(call) - milliseconds(call) for call in calls)
    print(f"The first call at a new length, beyond the second: {extra:.2f} ms")


def second_thread(points: int, rivals: list[Peer], runs: int) -> None:
    def with_threads(count: int, set_threads: Callable[[int], None], work: Work) -> None:
        set_threads(count)
        work()

    transform = peer_jobs.transform("complex64", (1024,), points)
    jobs = [transform, *list(peer_jobs.whole_jobs(points, run))[:4]]
    entrants = {f"wavekiln, {job.title}": (wk.set_threads, ours(job)) for job in jobs}
    for peer in rivals:
        if peer.name == "PyTorch":
            name = f"PyTorch, {transform.title}"
            entrants[name] = peer.xp.set_num_threads, theirs(peer, transform)
    works: dict[str, Work] = {
        f"{count} {name}": partial(with_threads, count, *entrant)
        for name, entrant in entrants.items()
        for count in (1, 2)
    }
    times = medians(works, runs)
    print("\n| Job | One thread (ms) | Two (ms) | Gain |\n|---|---|---|---|")
    for name in entrants:
        one, two = times[f"1 {name}"], times[f"2 {name}"]
        print(f"| {name} | {one:.3g} | {two:.3g} | {one / two:.2f} |")


def compare(
    groups: Callable[[Callable[[Json], Array]], dict[str, Iterator[Job]]],
    points: int,
    runs: int,
    has_calls: bool,
) -> None:
    wk.set_device("cpu")
    print(f"wavekiln: cpu. Each library has {peers.threads()} threads. Times are in ms.")
    wk.set_threads(peers.threads())
    if has_calls:
        many_lengths()
    rivals = [peer for peer in peers.installed() if not peer.is_gpu]
    if not rivals:
        raise SystemExit("There is no peer on the CPU to compare with.")
    print("\n| Job | wavekiln |", " | ".join(p.name for p in rivals), "| Speed / fastest peer |")
    print("|---" * (len(rivals) + 3) + "|")
    for name, jobs in groups(run).items():
        mean = statistics.geometric_mean(race(job, rivals, runs) for job in jobs)
        print(f"| geometric mean of '{name}' |{' |' * (len(rivals) + 1)} {mean:.2f} |")
    if has_calls and peers.threads() > 1:
        second_thread(points, rivals, runs)
