"""Wall time and peak memory of whole processes."""

import random
import shlex
import shutil
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import psutil

# A peer that takes longer is so far behind that one run says enough.
SLOW_SECONDS = 10
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Program:
    """Programs with the same name are variants, of which the fastest counts."""

    name: str
    command: Sequence[str | Path]
    outputs: Sequence[Path] = ()
    variant: str = ""
    is_peer: bool = False
    # A file to send through a pipe, which cannot seek as a redirected file can.
    stdin: Path | None = None


@dataclass
class Result:
    program: Program
    times: list[float] = field(default_factory=list)
    megabytes: float | None = None

    @property
    def seconds(self) -> float:
        """Other work on the machine only ever adds time, so the best run is the truest."""
        return min(self.times)


def remove(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _peak_megabytes(pid: int, done: Event, interval: float) -> float:
    peak = 0
    while not done.wait(interval):
        total = 0
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(pid)
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    total += process.memory_full_info().pss
        peak = max(peak, total)
    return peak / 1e6


def run(program: Program, sample_every: float | None = None) -> tuple[float, float | None]:
    """One run's seconds and, if sampled, the peak of its process tree's proportional set size."""
    remove(program.outputs)
    done = Event()
    start = time.perf_counter()
    feeder = program.stdin and subprocess.Popen(["cat", program.stdin], stdout=subprocess.PIPE)
    with (
        subprocess.Popen(
            program.command,
            stdin=feeder.stdout if feeder else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process,
        ThreadPoolExecutor(1) as sampler,
    ):
        peak = sample_every and sampler.submit(_peak_megabytes, process.pid, done, sample_every)
        try:
            _, messages = process.communicate()
            seconds = time.perf_counter() - start
        finally:
            done.set()
    if feeder:
        feeder.stdout.close()
        feeder.wait()
    if process.returncode:
        command = shlex.join(map(str, program.command))
        raise SystemExit(f"exit code {process.returncode} from {command}\n{messages.decode()}")
    return seconds, peak.result() if peak else None


def race(programs: Sequence[Program], runs: int, peer_memory: bool = True) -> dict[str, Result]:
    """Time the programs in shuffled turns, and leave their last outputs in place.

    Sampling memory takes CPU time from the program, so it is done in the untimed warm-up.
    """
    results = [Result(program) for program in programs]
    for result in results:
        if peer_memory or not result.program.is_peer:
            _, result.megabytes = run(result.program, SAMPLE_SECONDS)
    order = random.Random(0)
    for _ in range(runs):
        for result in order.sample(results, len(results)):
            if not (result.times and result.program.is_peer and result.seconds > SLOW_SECONDS):
                result.times.append(run(result.program)[0])
    fastest_last = sorted(results, key=lambda result: -result.seconds)
    best = {result.program.name: result for result in fastest_last}
    return {program.name: best[program.name] for program in programs}
