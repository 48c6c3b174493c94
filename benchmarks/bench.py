"""What the suites share: inputs, command lines, output checks and results already measured.

Data is generated and checked in other processes. A library loaded in this one would share its
pages with the programs that are measured, and make their proportional set size look smaller.
"""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from measure import Program, Result, race, remove

HERE = Path(__file__).resolve().parent
OURS = "featscale"
# Each peer's script, and the variants of it that are tried.
PEERS = {
    "scikit-learn": ("with_sklearn.py", [""]),
    "polars": ("with_polars.py", ["eager", "streaming"]),
    "DuckDB": ("with_duckdb.py", [""]),
    "Dask": ("with_dask.py", [""]),
}
POSITIVE_ONLY = {"log", "log1p", "sqrt", "boxcox"}


def script(name: str, *args: object) -> str:
    """Run a script of this folder. Its failure is the benchmark's."""
    done = subprocess.run([sys.executable, HERE / name, *map(str, args)], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(f"failed: {name} {' '.join(map(str, args))}")
    return done.stdout.decode()


def featscale(*args: str | Path) -> list[str | Path]:
    return [Path(sys.executable).with_name("featscale"), *args, "-q"]


def _prefix(method: str) -> str:
    return "x_pos_" if method in POSITIVE_ONLY else "x_"


@dataclass
class Bench:
    data: Path
    scratch: Path
    scale: float
    runs: int
    peers: bool
    only: str
    _measured: dict[tuple[str, str], dict[str, Result]] = field(default_factory=dict)

    def wants(self, *words: str) -> bool:
        return self.only.lower() in " ".join(words).lower()

    def input(self, name: str, generator: str = "data.py") -> Path:
        path = self.data / name
        if not path.exists():
            script(generator, path, self.scale)
        return path

    def fit_transform(
        self, source: Path, method: str, *options: str, name: str = OURS, suffix: str | None = None
    ) -> Program:
        """Our command. Its first output is the data."""
        output = self.scratch / (name + (source.suffix if suffix is None else suffix))
        sidecar = self.scratch / f"{name}.json"
        columns = ["-c", _prefix(method) + "*"] if method in POSITIVE_ONLY else []
        command = ["fit-transform", source, "-m", method, "-t", "label", *columns, *options]
        return Program(name, featscale(*command, "-p", sidecar, "-o", output), [output, sidecar])

    def peer(self, name: str, source: Path, method: str, *options: str) -> list[Program]:
        file, variants = PEERS[name]
        programs = []
        for variant in variants if self.peers else []:
            output = self.scratch / f"{name}-{variant}".strip("-")
            output = output.with_suffix(source.suffix)
            command = [sys.executable, HERE / "peers" / file, source, output, method]
            command += [_prefix(method), *variant.split(), *options]
            programs.append(Program(name, command, [output], variant, is_peer=True))
        return programs

    def checked_race(
        self,
        programs: Sequence[Program],
        method: str,
        peer_memory: bool = True,
        unchecked: Sequence[Program] = (),
    ) -> dict[str, Result]:
        """Time the programs, and check the outputs that count against the first one's."""
        results = race([*programs, *unchecked], self.runs, peer_memory)
        outputs = [r.program.outputs[0] for r in results.values() if r.program not in unchecked]
        if len(outputs) > 1:
            script("verify.py", "same", method, *outputs)
        remove([path for program in (*programs, *unchecked) for path in program.outputs])
        return results

    def versus(
        self, name: str, method: str, peers: Sequence[str] = (), peer_memory: bool = True
    ) -> dict[str, Result]:
        """`fit-transform` beside peers, measured once however many suites show it."""
        source = self.input(name)
        programs = [self.fit_transform(source, method)]
        programs += [program for peer in peers for program in self.peer(peer, source, method)]
        known = self._measured.get((name, method), {})
        if any(program.name not in known for program in programs):
            known = self._measured[name, method] = self.checked_race(programs, method, peer_memory)
        return known
