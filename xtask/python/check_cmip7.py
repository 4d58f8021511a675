"""Holds `h5gauge check --profile cmip7` against `check_cmip7_packing`, on seeded layouts."""

import json
import random
import re
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import H5GAUGE, require, run, tool

LAYOUTS = 200
INDEX_SIGNATURES = rb"FAHD|FADB|EAHD|EAIB|EASB|EADB|BT(HD|IN|LF)\x00[\x0a\x0b]"


def write(path: Path, seed: int, libver: str) -> bool:
    """Returns whether the official checker will apply its third rule."""
    dice = random.Random(seed)
    steps, grid = dice.choice([2, 12, 100]), dice.choice([(), (256,), (256, 256), (512, 511)])
    # Room for all metadata at the start, as cmip7repack leaves it.
    block = dice.choice([2048, 1 << 17, 1 << 17, 1 << 17])

    def add(name: str, shape: tuple[int, ...], leading: int | None) -> Any:
        if leading is None:
            return file.create_dataset(name, shape, "f4")
        chunks = (min(leading, steps), *shape[1:])
        unlimited = dice.choice([0, 1, 2])
        limits = [None if axis < unlimited else length for axis, length in enumerate(shape)]
        data = file.create_dataset(name, shape, "f4", chunks=chunks, maxshape=limits, compression=1)
        packed = zlib.compress(bytes(4 * int(np.prod(chunks))), 1)
        for step in range(0, steps, chunks[0]):
            data.id.write_direct_chunk((step, *[0] * len(shape[1:])), packed)
        return data

    with h5py.File(path, "w", libver=(libver, "v110"), meta_block_size=block) as file:
        file.attrs["variable_id"], last = np.bytes_("tas"), None
        if dice.random() < 0.85:
            last = add("time", (steps,), dice.choice([None, 1, steps, steps, steps, steps]))
            if dice.random() < 0.7:
                last.attrs["bounds"] = np.bytes_("time_bnds")
                last = add("time_bnds", (steps, 2), dice.choice([None, 1, steps, steps, steps]))
        is_ruled = last is not None and last.chunks is not None
        # The official checker raises an error on contiguous data beside a chunked time.
        add("tas", (steps, *grid), dice.choice([1, 3, 4, 14, 15, 16, 20 if is_ruled else None]))
        return is_ruled


def ours(paths: list[Path]) -> list[set[str]]:
    printed = run(H5GAUGE, "check", *paths, "--profile=cmip7", "--ignore=trap", "--format=json").stdout
    findings = [json.loads(line)["findings"] for line in printed.splitlines()]
    return [{it["finding"] for it in each if it["finding"].startswith("cmip7")} for each in findings]


def has_late_index(path: Path) -> bool:
    """By a search of the file's bytes, since the official checker cannot read the newer indexes."""
    offsets: list[int] = []
    with h5py.File(path) as file:
        for data in file.values():
            if data.chunks:
                data.id.chunk_iter(lambda chunk: offsets.append(chunk.byte_offset))
    return bool(offsets and re.search(INDEX_SIGNATURES, path.read_bytes()[min(offsets) :]))


def main(folder: Path) -> None:
    old, new = ([folder / f"{kind}-{seed}.nc" for seed in range(LAYOUTS)] for kind in ("old", "new"))
    is_ruled = [write(path, seed, "earliest") for seed, path in enumerate(old)]
    for seed, path in enumerate(new):
        write(path, seed, "v110")
    official = run(tool("CMIP7", "check_cmip7_packing"), *old).stdout
    rules = {"consolidated": "cmip7-metadata", " time ": "cmip7-time", "data variable": "cmip7-chunks"}
    tally: Counter[str] = Counter()
    for path, twin, ruled, found, in_twin in zip(old, new, is_ruled, ours(old), ours(new), strict=True):
        (line,) = (line for line in official.splitlines() if repr(str(path)) in line)
        broken = {rule for words, rule in rules.items() if words in line}
        is_hole = not broken and found == {"cmip7-chunks"} and not ruled
        require(broken <= found and (broken or is_hole or not found), f"{line}, and we find {found}")
        tally.update(broken or ["hole" if is_hole else "pass"])
        expected = found - {"cmip7-metadata"} | ({"cmip7-metadata"} if has_late_index(twin) else set())
        require(in_twin == expected, f"{twin.name} breaks {expected}, and we find {in_twin}")
    require(len(tally) == 5, f"the layouts leave a case out: {tally}")
    print(f"cmip7: {LAYOUTS} layouts agree with check_cmip7_packing: {dict(tally)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
