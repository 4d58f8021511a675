"""The rows of the benchmark page, and its text."""

import os
import platform
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import h5py

from common import H5GAUGE, output


class Against(Enum):
    """What a figure is divided by. Each has a table: its heading, its introduction and its column."""

    PEER = ("Beside other programs", "Each peer ran in turns with h5gauge, on the same file.", "Peer")
    REPORTED_FIX = (
        "Following the advice",
        "A gain is a program's least CPU time before a fix over that after it. Each program is a public\n"
        "report, reduced to a script; `xtask/python/bench_fixes.py` applies h5gauge's first fix to it.",
        "The report's own fix",
    )
    ITSELF = ("Beside itself", "These show how h5gauge scales. No other program is involved.", "Baseline")
    BUDGET = ("Within a budget", "The budgets are figures that we chose, and are not measured.", "Budget")


@dataclass
class Row:
    against: Against
    what: str
    ours: str
    theirs: str
    ratio: float
    at_most: float | None = None
    at_least: float | None = None

    def is_missed(self) -> bool:
        return self.ratio > (self.at_most or self.ratio) or self.ratio < (self.at_least or 0)

    def figure(self) -> str:
        return f"{self.ratio:,.0f}" if self.ratio >= 100 else f"{self.ratio:.3g}"

    def target(self) -> str:
        if self.at_most:
            return f"at most {self.at_most:g}"
        return f"at least {self.at_least:g}" if self.at_least else "none"

    def __str__(self) -> str:
        verdict = self.target() + (", **missed**" if self.is_missed() else "")
        return f"| {self.what} | {self.ours} | {self.theirs} | {self.figure()} | {verdict} |"


def table(against: Against, rows: list[Row]) -> str:
    heading, introduction, column = against.value
    lines = "\n".join(str(row) for row in rows if row.against is against)
    head = f"| What | h5gauge | {column} | Ratio | Target |\n|---|---|---|---|---|"
    return f"## {heading}\n\n{introduction}\n\n{head}\n{lines}"


def misses(rows: list[Row]) -> str:
    missed = [f"- {row.what}: {row.figure()}, for {row.target()}." for row in rows if row.is_missed()]
    return "\n".join(["These targets are missed:", "", *missed]) if missed else "No target is missed."


def page(rows: list[Row]) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.split(":")[1].strip() for line in lines if "model name" in line)
    ours, theirs = (output(program, "--version").strip() for program in (H5GAUGE, "h5stat"))
    tables = "\n\n".join(table(it, rows) for it in Against if any(row.against is it for row in rows))
    return f"""# Benchmarks

`cargo xtask bench` measures these figures and writes this page; `xtask/python/bench.py` has each command.
Times are medians of up to nine alternating runs of the whole command, with files in the page cache.
Memory is the peak resident size of the largest process.

- Machine: {len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}, {platform.system()}.
- Programs: {ours}, release build; {theirs}; h5py {h5py.__version__}.
  h5repack is 1.14.6 and nccopy 4.9.0, as `xtask/src/tools.rs` pins them.

{misses(rows)}

{tables}"""
