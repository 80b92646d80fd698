"""Runs commands and says what they took."""
import os
import random
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread, Timer

Figures = dict[str, float]
MEMORY_POLL_SECONDS, PEAK_POLL_SECONDS = 0.25, 0.02


@dataclass
class Usage:
    start: float
    end: float
    peak_mb: float  # Of it or any one child that it waited for; if asked for, of it and gpprof's workers together.
    own_mb: list[float]  # Of the process and gpprof's workers, over time, if asked for.
    output: str


def children(pid: int) -> list[int]:
    return [int(child) for child in Path(f'/proc/{pid}/task/{pid}/children').read_text().split()]


def with_workers(pid: int) -> list[int]:
    nurseries = [child for child in children(pid) if Path(f'/proc/{child}/comm').read_text() == 'nursery\n']
    return [pid, *(worker for nursery in nurseries for worker in children(nursery))]


def own_memory_mb(pid: int) -> float:
    """Resident, but all of each perf_event ring, whose pinned pages need not count as such."""
    mappings = re.findall(r'^[0-9a-f]+-.*?(\S*) *\nSize: +(\d+) kB\n(?:.*\n)*?Rss: +(\d+)',
                          Path(f'/proc/{pid}/smaps').read_text(errors='replace'), re.MULTILINE)
    return sum(int(size if 'perf_event' in name else resident) for name, size, resident in mappings) * 1024 / 1e6


def follow_memory(pid: int, done: Event, readings: list[float]) -> None:
    while not done.wait(MEMORY_POLL_SECONDS):
        with suppress(OSError):  # One of them has just ended.
            readings.append(sum(map(own_memory_mb, with_workers(pid))))


def follow_peaks(pid: int, done: Event, peaks_kb: dict[int, int]) -> None:
    while not done.wait(PEAK_POLL_SECONDS):
        with suppress(OSError):
            for process in with_workers(pid):
                if found := re.search(r'VmHWM:\s*(\d+)', Path(f'/proc/{process}/status').read_text()):
                    peaks_kb[process] = int(found[1])


def run(command: Sequence[str], limit_seconds: float = 600, with_memory: bool = False,
        with_peaks: bool = False) -> Usage:
    """Raises TimeoutError past the limit, and ends the benchmark if the command fails."""
    done = Event()
    readings: list[float] = []
    peaks_kb: dict[int, int] = {}
    with open('stdout', 'w') as output, open('stderr', 'w') as errors:
        start = time.monotonic()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, process_group=0)
    limit = Timer(limit_seconds, os.killpg, (child.pid, signal.SIGKILL))
    follower = (Thread(target=follow_peaks, args=(child.pid, done, peaks_kb)) if with_peaks else
                Thread(target=follow_memory if with_memory else None, args=(child.pid, done, readings)))
    limit.start()
    follower.start()
    try:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    except KeyboardInterrupt:
        os.killpg(child.pid, signal.SIGKILL)
        raise
    finally:
        end = time.monotonic()
        limit.cancel()
        done.set()
        follower.join()
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if end - start >= limit_seconds:
        raise TimeoutError
    if child.returncode != 0:
        raise SystemExit(f'{" ".join(command)} failed:\n{Path("stderr").read_text(errors="replace")}')
    peak_kb = max(usage.ru_maxrss, sum(peaks_kb.values()))
    return Usage(start, end, peak_kb * 1024 / 1e6, readings, Path('stdout').read_text(errors='replace'))


def interleave(trials: Mapping[str, Callable[[], Figures]], rounds: int) -> dict[str, Figures]:
    """Runs every trial in each round, in a new order, and gives the median of each of its figures."""
    results: dict[str, list[Figures]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name in random.sample(list(trials), len(trials)):
            results[name].append(trials[name]())
    return {name: {key: statistics.median(figures[key] for figures in runs) for key in runs[0]}
            for name, runs in results.items()}
