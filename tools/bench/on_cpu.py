"""The CPU back end beside its peers: the table of docs/performance.md."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import fft_races
import filter_races
import growth
import numpy as np
import peer_jobs
import peers
import radio_jobs
import signal_jobs
import wavekiln as wk
from peers import Array, Peer
from race import Race, Row, Work, line_of, medians, milliseconds, ours, race_of, run, theirs

Rows = Callable[[int, list[Peer]], Iterator[Row]]


def many_lengths() -> None:
    """It must come first, so that nothing of wavekiln's is warm."""
    lengths = np.random.default_rng(0).choice(np.arange(16000, 160000), 100, replace=False)
    clips = [peer_jobs.noise("float32", 1, int(length)) for length in lengths]
    got: list[Array] = []
    own = milliseconds(lambda: got.extend(wk.load("logmel")(clip) for clip in clips[:50]))
    job, numpy = peer_jobs.logmel(1, run), peers.NumPy()
    for clip, features in zip(clips, got, strict=False):
        peer_jobs.check(job.name, "NumPy", job.function(numpy, clip, *job.tables), features)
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


def whole(points: int, rivals: list[Peer]) -> Iterator[Row]:
    goals = [5, 6, 2, 2, 2.5]
    for job, goal in zip(peer_jobs.whole_jobs(points, run), goals, strict=True):
        yield Row(job.title, [race_of(job, rivals)], goal)


def images(points: int, rivals: list[Peer]) -> Iterator[Row]:
    for job in (signal_jobs.convolve_2d, signal_jobs.deconvolve, signal_jobs.stft_and_back):
        race = race_of(job(points), rivals)
        yield Row(race.title, [race], 2.5)


def radio(points: int, rivals: list[Peer]) -> Iterator[Row]:
    jobs = [radio_jobs.fm(points, run), radio_jobs.channelize(points, run)]
    for job in [*jobs, radio_jobs.range_doppler(points)]:
        yield Row(job.title, [race_of(job, rivals)], 3)


def matmul(points: int, _: list[Peer]) -> Iterator[Row]:
    side = min(points // 128, 512)
    a, b = peer_jobs.noise("float32", 2, side, side)
    title = f"matmul, float32[{side}, {side}]"
    race = Race(title, partial(wk.jit(wk.matmul), a, b), {"OpenBLAS": partial(np.matmul, a, b)})
    yield Row(title, [race], 0.6)


def shared_group(name: str, points: int, rivals: list[Peer]) -> Iterator[Row]:
    jobs = signal_jobs.job_groups([name], points, run)[name]
    yield Row(f"The group '{name}'", (race_of(job, rivals) for job in jobs))


GROUPS: dict[str, Rows] = {
    "whole": whole,
    "batches": fft_races.batches,
    "singles": fft_races.singles,
    "scipy": fft_races.through_scipy,
    "images": images,
    "filters": filter_races.filters,
    "radio": radio,
    "matmul": matmul,
    **{name: partial(shared_group, name) for name in ("signal", "powers", "others")},
}


def compare(groups: list[str], points: int, runs: int) -> None:
    wk.set_device("cpu")
    print(f"wavekiln: cpu. Each library has {peers.threads()} threads. Times are in ms.")
    wk.set_threads(peers.threads())
    if "calls" in groups:
        many_lengths()
    rivals = [peer for peer in peers.installed() if not peer.is_gpu]
    if not rivals:
        raise SystemExit("There is no peer on the CPU to compare with.")
    if not filter_races.Volk.LIBRARY.exists():
        print("Not built: VOLK's filter")
    rows = (row for name in GROUPS if name in groups for row in GROUPS[name](points, rivals))
    lines = [line_of(row, runs) for row in rows]
    print("\n| Job | Fastest peer | Speed ratio | Least | Goal |\n" + "|---" * 5 + "|")
    print(*lines, sep="\n")
    if "growth" in groups:
        growth.report(points, runs)
    if "calls" in groups and peers.threads() > 1:
        second_thread(points, rivals, runs)
