"""Holds replicate.py to h5gauge on random studies that use every key and every form of pattern."""

import csv
import io
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import H5GAUGE, output, require

COLUMNS = [
    *("repetition", "case", "order", "reader", "shape", "rdccNslots", "rdccNbytes", "rdccW0", "selections"),
    *("scalarSelections", "selectedBytes", "distinctChunks", "rawReads", "rawBytes", "rawChunkReads"),
    *("rawChunkBytes", "filterCalls", "chunkDecodeBytesInferred"),
]
# h5gauge measures a case of these readers only if its library reads as those in the h5py wheels do.
READERS = ["hdf5-1.14", "hdf5-2.0", "netcdf-4.9", "netcdf-4.9.3"]
PATTERNS: list[dict[str, Any]] = [
    *({"select": name} for name in ["rows", "columns", "frames", "time-series", "tiles", "tiles:3x5"]),
    {"select": "rows", "for": ["pass=0:2"]},
    {"select": "rows", "for": ["rows=3,1,-2"]},
    {"select": "..., -i - 1", "for": ["i=shuffle(0:6,seed=7)"]},
    {"select": "None, (i*3) % 5, j//2:j+04:2,", "for": ["i = shuffle(4,0,2, seed = -1)", "j=7:-1:-3"]},
    {"select": "::-2, k:1_0", "for": ["k=2*3,0,99"]},
    {"select": "()"},
    {"select": "Time_Series"},
    {"select": "1:, [i, -1, 0, 1]", "for": ["i=0:4"]},
    {"select": "i, j", "for": ["i in range(4)", "j=shuffle(range(5, 0, -2), seed=1)"]},
]


def fixture(dice: random.Random) -> dict[str, Any]:
    shape = [dice.randint(6, 24) for _ in range(dice.choice([2, 2, 3]))]
    array: dict[str, Any] = {
        "shape": shape,
        "dtype": dice.choice(["<u4", ">f8", "float32", "|u1", ">i2", "int64", "<f2"]),
        "values": dice.choice(["ramp", "constant", "hashed", "smooth", "random"]),
        "seed": dice.randrange(99),
        "format": dice.choice([["v110", "v110"], ["earliest", "v114"], ["v108", "v112"], ["v200", "v200"]]),
        "deleted_copy": dice.random() < 0.2,
        "written": dice.choice(["...", "...", "frames", ":4, 1::2", "i for i=0:6:5"]),
    }
    if dice.random() < 0.15:
        return array | {"shape": [length * (1 if len(shape) > 2 else 12) for length in shape]}
    array |= {name: dice.random() < 0.3 for name in ["shuffle", "fletcher32"]}
    array |= {"gzip": dice.randrange(10)} if dice.random() < 0.7 else {}
    return array | {
        "chunks": [dice.randint(2, length) for length in shape],
        "unlimited": [axis for axis in range(len(shape)) if dice.random() < 0.2],
        "unfiltered_edges": (array["shuffle"] or "gzip" in array) and dice.random() < 0.3,
    }


def case(nth: int, dice: random.Random) -> dict[str, Any]:
    settings = {
        "nslots": dice.choice([0, 1, 7, [2, [3]], {"from": 4, "to": 10, "step": 6}]),
        "nbytes": dice.choice([0, 600, "1.5 KiB", "2kB", ["4KiB", 100_000]]),
        "w0": dice.choice([0, 0.3, 1]),
    }
    pattern, array = dice.randrange(3 * len(PATTERNS)), fixture(dice)
    # A study refuses a list that reads past the cache, for which the model has no count.
    while "[" in PATTERNS[pattern // 3]["select"] and ("gzip" not in array or array["unfiltered_edges"]):
        array = fixture(dice)
    return {
        "id": f'={nth}, "é"',
        "pattern": f"p{pattern}",
        "reader": dice.choice(READERS),
        "fixture": array,
    } | {name: value for name, value in settings.items() if dice.random() < 0.7}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def main(cases: int, pythons: list[str]) -> None:
    dice = random.Random(1)
    reopening: list[dict[str, str]] = [{}, {"reopen": "dataset"}, {"reopen": "file"}]
    patterns = [pattern | reopen for pattern in PATTERNS for reopen in reopening]
    study = {
        "version": 1,
        "kind": "reads",
        "columns": COLUMNS,
        "patterns": {f"p{nth}": pattern for nth, pattern in enumerate(patterns)},
        "cases": [case(nth, dice) for nth in range(cases)],
    }
    with tempfile.TemporaryDirectory() as name:
        root, folder = Path(name), Path(name, "research/my-first-study")
        output(H5GAUGE, "init", root)
        (folder / "study.toml").write_text("".join(f"{key} = {toml(it)}\n" for key, it in study.items()))
        (folder / "analysis.md").write_text("Random cases.")
        output(H5GAUGE, "publish", "--root", root)
        ours = list(csv.DictReader(io.StringIO((root / "data/datasets/my-first-study.csv").read_text())))
        for python in pythons:
            printed = output(python, root / "site/public/replicate.py", folder / "study.toml")
            pairs = zip(ours, csv.DictReader(io.StringIO(printed)), strict=True)
            measured = [(expected, found) for expected, found in pairs if expected["rawReads"]]
            require(len(measured) > len(ours) / 2, "h5gauge measured too few of the rows")
            for expected, found in measured:
                require(expected == found, f"h5gauge gave\n{expected}\nand replicate.py\n{found}")
            print(f"replicate.py: {len(measured)} measured rows agree under {python}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
