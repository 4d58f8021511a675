"""Applies the first fix that `advise` gives for each reported slow read, and times the real program.

`PROGRAMS_PYTHON` has the libraries that the reports use, and `OLDER_PYTHON` has HDF5 1.14.
"""

import json
import math
import os
import re
import shlex
import sys
import tempfile
import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import H5GAUGE, beside_corpus, output, report, require

SLOW_READS = Path(__file__).parents[2] / "crates/h5gauge/tests/command/slow_reads.toml"
GROWTH = 1.25
SHUFFLE = re.compile(r"shuffle\(0:(\d+),seed=(\d+)\)")

# Takes some lines to start with, and then the programs. They take turns, and each one's least time counts.
STOPWATCH = """
import json, sys, time
start, *programs = json.load(open(sys.argv[1]))
names = {}
exec(start, names)
def seconds(program):
    code, began = compile(program, "program", "exec"), time.process_time()
    exec(code, dict(names))
    return time.process_time() - began
began, rounds = time.process_time(), []
while len(rounds) < 7 or (len(rounds) < 200 and time.process_time() < began + 1):
    rounds.append([seconds(program) for program in programs])
print(json.dumps([min(times) for times in zip(*rounds)]))
"""


@dataclass
class Outcome:
    case: str
    fix: str
    gain: float
    reported_gain: float


def race(case: str, fix: Any, folder: Path, python: str, start: str, programs: list[str]) -> Outcome:
    """The programs are the slow one, the one with the report's fix, and the one with ours."""
    (folder / "programs.json").write_text(json.dumps([start, *programs]))
    slow, reported, ours = json.loads(output(python, "-c", STOPWATCH, "programs.json", cwd=folder))
    return Outcome(case, fix["fix"] if fix else "none", slow / ours if fix else 1, slow / reported)


def check_growth(fix: Any, source: Path, copy: Path) -> None:
    growth = copy.stat().st_size / source.stat().st_size
    require(growth <= GROWTH or fix.get("growth", 1) > GROWTH, f"{copy} is {growth:.2f} times as large")


def rewritten(fix: Any, folder: Path) -> Path:
    _, *arguments = shlex.split(fix["code"])
    output(H5GAUGE, *arguments, cwd=folder)
    source, copy = (folder / name for name in arguments[1:3])
    check_growth(fix, source, copy)
    return copy


def spelled_out(shuffle: re.Match[str]) -> str:
    """As a list, so that h5gauge and Python take the same order."""
    length, seed = map(int, shuffle.groups())
    return ",".join(map(str, np.random.default_rng(seed).permutation(length)))


class Read:
    """One side of a case in `slow_reads.toml`, as a file and a program."""

    def __init__(self, facts: dict[str, Any], path: Path) -> None:
        shape, chunks, dtype, gzip = facts["array"]
        counted = np.arange(math.prod(shape), dtype=np.uint64)
        values = ((counted * 2654435761 >> 7) % 251).astype(dtype).reshape(shape)
        with h5py.File(path, "w", libver=("earliest", "v110")) as file:
            file.create_dataset("data", data=values, chunks=tuple(chunks), compression=gzip or None)
        self.path, self.words = path, shlex.split(SHUFFLE.sub(spelled_out, facts["pattern"]))
        self.cache = dict(zip(["nslots", "nbytes", "w0"], facts["cache"], strict=True))

    def given(self, flag: str) -> list[str]:
        return [value for word, value in zip(self.words, self.words[1:], strict=False) if word == flag]

    def opening(self, path: Path) -> str:
        keywords = ", ".join(f"rdcc_{key}={value}" for key, value in self.cache.items())
        return f"h5py.File({str(path)!r}, {keywords})"

    def loop(self, handle: str) -> str:
        lines = f"{handle}[{self.given('--select')[0]}]"
        for name, values in (loop.split("=") for loop in reversed(self.given("--for"))):
            listed = f"range({values.replace(':', ', ')})" if ":" in values else f"[{values}]"
            lines = f"for {name} in {listed}:\n{textwrap.indent(lines, '    ')}"
        return lines

    def program(self, path: Path | None = None) -> str:
        opened = self.opening(path or self.path)
        return {
            "": f"f = {opened}\ndset = f['data']\n{self.loop('dset')}\nf.close()",
            "dataset": f"f = {opened}\n{self.loop('f[name]')}\nf.close()",
            "file": self.loop(f"{opened}[name]"),
        }["".join(self.given("--reopen"))]

    def mended(self, fix: Any) -> str:
        if fix["fix"] == "rechunk":
            return self.program(rewritten(fix, self.path.parent))
        if fix["fix"] in ("cache", "keep-open"):
            return f"{fix['code']}\n{self.loop('dset')}\nf.close()"
        # The program's own indices suit a block only if it is the one block, and starts at the origin.
        starts = {index.split(":")[0] for index in fix["select"].split(",")}
        require(fix["calls"] == 1 and starts <= {"", "0"}, f"cannot apply {fix}")
        return (
            f"f = {self.opening(self.path)}\ndset = f['data']\n{fix['code']}\n{self.loop('block')}\nf.close()"
        )


def slow_reads(folder: Path) -> Iterator[Outcome]:
    for case in tomllib.loads(SLOW_READS.read_text())["cases"]:
        before, after = (Read(case[side], folder / f"{case['id']}-{side}.h5") for side in ("before", "after"))
        cache = [word for key, value in before.cache.items() for word in (f"--{key}", value)]
        fixes = report("advise", before.path, "data", *before.words, *cache, "--reader", "hdf5-2.0")["fixes"]
        fix = fixes[0] if fixes else None
        programs = [before.program(), after.program(), before.mended(fix) if fix else ""]
        yield race(case["id"], fix, folder, sys.executable, "import h5py\nname = 'data'", programs)


# For each report: its Python, and the call in its script before and after its own fix.
REPORTS = {
    "cellxgene-739": ("PROGRAMS_PYTHON", "genes('csr.h5ad')", "genes('csc.h5ad')"),
    "h5py-1055": ("PROGRAMS_PYTHON", "look_up('wide.h5')", "look_up('wide-fixed.h5')"),
    "ncdatasets-33": ("PROGRAMS_PYTHON", "mean(singly)", "mean(lambda v: v[:].mean())"),
    "pynwb-1276": ("OLDER_PYTHON", "take(lambda d: d[picks])", "take(lambda d: d[:][picks])"),
    "xarray-8490": ("PROGRAMS_PYTHON", "load({})", "load(-1)"),
}


def mended_report(name: str, fix: Any, folder: Path, python: str) -> str:
    """The report's program with our lines in it. What it then does with the values is as in its own fix."""
    body = textwrap.indent(fix["code"], "    ")
    match name, fix["fix"]:
        case "cellxgene-739", "csc":
            output(python, "-c", f"import anndata, h5py, shutil\n{fix['code']}", cwd=folder)
            check_growth(fix, folder / "csr.h5ad", folder / "csr.csc.h5ad")
            return "genes('csr.csc.h5ad')"
        case "h5py-1055", "index-group":
            return f"look_up({str(rewritten(fix, folder))!r})"
        case "ncdatasets-33", "batch":
            return f"def ours(var):\n{body}\n    block.mean()\nmean(ours)"
        case "pynwb-1276", "read-span":
            return f"def ours(dset):\n{body}\ntake(ours)"
        case "xarray-8490", "batch":
            return f"{fix['code']}\nds.compute(scheduler='synchronous')\nds.close()"
    sys.exit(f"FAILED: {name}: cannot apply {fix}")


def reports(folder: Path) -> Iterator[Outcome]:
    """Only if the reports' scripts lie beside the corpus."""
    for name, (variable, slow, reported) in REPORTS.items():
        if not (script := beside_corpus(f"cases/reports/{name}.py")):
            continue
        python, trace = os.environ[variable], folder / f"{name}.trace"
        output(python, script, cwd=folder)
        output(H5GAUGE, "record", "--output", trace, "--", python, script, "job", cwd=folder)
        fixes = report("advise", "--trace", trace)["fixes"]
        require(fixes, f"{name} gets no fix")
        start = (
            f"import runpy, sys\nsys.argv[1:] = ['job']\nglobals().update(runpy.run_path({str(script)!r}))"
        )
        ours = mended_report(name, fixes[0], folder, python)
        yield race(name, fixes[0], folder, python, start, [slow, reported, ours])


def outcomes() -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        yield from slow_reads(folder)
        yield from reports(folder)


if __name__ == "__main__":
    for outcome in outcomes():
        print(outcome, flush=True)
