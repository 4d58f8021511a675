"""Repeats an h5gauge study of reads on h5py alone, and prints its measured columns as CSV.

    python replicate.py study.toml

It needs Python 3.11 and h5py, and shares no code with h5gauge. It builds each fixture from its
description, and takes the counts from the log that HDF5's own "log" file driver keeps.

It leaves out what only h5gauge's model gives: three columns, and cases with `predict = true`. It also
leaves out cases that read a file of the author's or a recorded trace, and names each on standard
error. A case's `reader` chooses default settings only: the library is always the one in your h5py.
"""

import bisect
import ctypes
import functools
import itertools
import math
import re
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Table = dict[str, Any]
Cache = tuple[int, int, float]
Selection = list[Sequence[int]]

MIB = 1 << 20
ALL_BITS = (1 << 64) - 1
READERS = {
    "hdf5-1.14": (521, MIB),
    "hdf5-2.0": (8191, 8 * MIB),
    "hdf5-2.3": (8191, 8 * MIB),
    "netcdf-4.9": (4133, 16 * MIB),
    "netcdf-4.9.3": (1000, 64 * MIB),
    "netcdf-4.10": (1000, 64 * MIB),
}
MODEL_COLUMNS = ("predictedReads", "lruReads", "causes")
DEFAULT_COLUMNS = (
    *("repetition", "case", "order", "rdccNslots", "rdccNbytes", "rdccW0", "selections"),
    *("distinctChunks", "rawReads", "predictedReads", "rawBytes", "chunkDecodeBytesInferred"),
)

# Patterns


def mix(number: Any) -> Any:
    """SplitMix64's output function, of an integer or an array of uint64."""
    number = (number + 0x9E3779B97F4A7C15) & ALL_BITS
    number = ((number ^ number >> 30) * 0xBF58476D1CE4E5B9) & ALL_BITS
    number = ((number ^ number >> 27) * 0x94D049BB133111EB) & ALL_BITS
    return number ^ number >> 31


def shuffled(values: Sequence[int], seed: int) -> Iterator[int]:
    """Four Feistel rounds on each position, repeated until it lands among the values."""
    half, key = max(1, ((len(values) - 1).bit_length() + 1) // 2), mix(seed & ALL_BITS)
    for place in range(len(values)):
        while True:
            left, right = divmod(place, 1 << half)
            for turn in range(4):
                left, right = right, left ^ mix(key ^ right ^ turn << 60) % (1 << half)
            if (place := left << half | right) < len(values):
                break
        yield values[place]


def index_of(text: str, names: Sequence[str] = ()) -> Callable[..., Any]:
    """An index as a function of the loop variables. Only integer arithmetic gets through to Python."""

    def translated(token: str) -> str:
        if token in names:
            return f"values[{names.index(token)}]"
        if token[0].isdigit():
            return str(int(token.replace("_", "")))
        if token not in ("None", "...", "()", "//", *"+-*%(),:[]"):
            raise ValueError(f"`{token}` has no meaning in `{text}`")
        return "..." if token == "()" else token

    code = " ".join(map(translated, re.findall(r"\w+|\.\.\.|\(\)|//|\S", text)))
    function: Callable[..., Any] = eval(f"lambda *values: index[{code}]", {"index": np.s_})
    return function


def loop_values(text: str) -> Sequence[int]:
    if shuffle := re.fullmatch(r"\s*shuffle\((.*?),?\s*seed\s*=(.*)\)\s*", text, re.DOTALL):
        return list(shuffled(loop_values(shuffle[1]), index_of(shuffle[2])()))
    if bounds := re.fullmatch(r"\s*range\((.*)\)\s*", text, re.DOTALL):
        return range(*index_of(bounds[1] + ",")())
    values = index_of(text)()
    if isinstance(values, slice):
        return range(values.start, values.stop, values.step or 1)
    return values if isinstance(values, tuple) else [values]


def named_steps(select: str, shape: list[int]) -> list[int] | None:
    """How much of each axis one read of a named pattern takes."""
    name, _, tile = select.partition(":")
    name = re.sub("[-_ ]", "", name).lower()
    ones = [1] * len(shape)
    if name == "tiles":
        return ones[2:] + [int(side) for side in (tile or "256x256").split("x")]
    return {
        "rows": ones[1:] + shape[-1:],
        "columns": ones[2:] + shape[-2:-1] + [1],
        "frames": [1, *shape[1:]],
        "timeseries": shape[:1] + ones[1:],
    }.get(name)


def positions(index: Any, shape: list[int]) -> Selection:
    """What a NumPy index takes of each axis, in rising order."""
    parts = [part for part in (index if isinstance(index, tuple) else [index]) if part is not None]
    gap = parts.index(...) if ... in parts else len(parts)
    after = parts[gap + 1 :]
    parts = parts[:gap] + [slice(None)] * (len(shape) - gap - len(after)) + after

    def along(axis: range, part: Any) -> Sequence[int]:
        if isinstance(part, slice):
            return axis[part][:: 1 if axis[part].step > 0 else -1]
        return sorted({axis[it] for it in (part if isinstance(part, list) else [part])})

    return [along(range(length), part) for length, part in zip(shape, parts, strict=True)]


def selections(select: str, loops: list[str], shape: list[int]) -> Iterator[Selection]:
    parts = (re.split(r"=|\sin ", loop.strip(), maxsplit=1) for loop in loops)
    variables = {name.strip(): loop_values(text) for name, text in parts}
    turns, select = itertools.product(*variables.values()), select.strip()
    if select.partition(":")[0] not in variables and (steps := named_steps(select, shape)):
        axes = [
            [range(start, min(start + step, length)) for start in range(0, length, step)]
            for length, step in zip(shape, steps, strict=True)
        ]
        return (list(tile) for _ in turns for tile in itertools.product(*axes))
    index = index_of(select, list(variables))
    return (positions(index(*values), shape) for values in turns)


def spaces(dataset: Any, selection: Selection) -> tuple[Any, Any]:
    """The dataspaces in memory and in the file."""
    space = dataset.get_space()
    space.select_none()
    pieces = ([axis] if isinstance(axis, range) else [range(it, it + 1) for it in axis] for axis in selection)
    for slab in itertools.product(*pieces):
        start, count, stride = zip(*((axis.start, len(axis), axis.step) for axis in slab), strict=True)
        space.select_hyperslab(start, count, stride, op=h5py.h5s.SELECT_OR)
    return h5py.h5s.create_simple(tuple(map(len, selection))), space


# Fixtures


def array_of(fixture: Table) -> Any:
    name = fixture["dtype"].strip()
    dtype = np.dtype(name.lstrip("<>|")).newbyteorder(">" if name.startswith(">") else "<")
    n = np.arange(math.prod(fixture["shape"]), dtype=np.uint64)
    bits = mix(mix(fixture.get("seed", 0)) ^ n)
    fraction, phase = (bits >> 11) / 2**53, n % 4001 / 4001
    formulas: dict[str, Callable[[], Any]] = {
        "ramp": lambda: n,
        "constant": lambda: np.ones_like(n),
        "hashed": lambda: (n * 2654435761 >> 7) % 251,
        "smooth": lambda: 4000 * phase * (1 - phase) + fraction / 4,
        "random": lambda: fraction if dtype.kind == "f" else bits,
    }
    values = formulas[fixture.get("values", "ramp")]()
    if dtype.kind != "f":
        values = values.astype(np.uint64)
    elif dtype.itemsize == 2:
        # h5gauge rounds to float16 from the upper half of a double.
        values = (values.astype("f8").view("u8") >> 32 << 32).view("f8")
    with np.errstate(over="ignore"):
        return values.astype(dtype).reshape(fixture["shape"])


class DecodeCounter(ctypes.Structure):
    """HDF5's H5Z_class2_t, for a filter that changes nothing and counts the chunks that it decodes."""

    ID, REVERSE, calls = 300, 0x100, 0
    _int, _size, _pointer = ctypes.c_int, ctypes.c_size_t, ctypes.c_void_p
    _filter = ctypes.CFUNCTYPE(_size, _int, _size, _pointer, _size, _pointer, _pointer)
    _fields_ = (("header", _int * 4), ("unused", _pointer * 3), ("filter", _filter))

    def __init__(self) -> None:
        super().__init__((1, self.ID, True, True), filter=self._filter(self.count))
        h5py.h5z.register_filter(ctypes.addressof(self))

    def count(self, flags: int, _count: int, _values: int, size: int, *_buffer: int) -> int:
        self.calls += bool(flags & self.REVERSE)
        return size


def creation_list(fixture: Table, counts_decodes: bool) -> Any:
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    if "chunks" in fixture:
        creation.set_chunk(tuple(fixture["chunks"]))
    if counts_decodes:
        creation.set_filter(DecodeCounter.ID)
    if fixture.get("shuffle"):
        creation.set_shuffle()
    if "gzip" in fixture:
        creation.set_deflate(fixture["gzip"])
    if fixture.get("fletcher32"):
        creation.set_fletcher32()
    if fixture.get("unfiltered_edges"):
        # h5py does not wrap this call, so it is looked up in the library that h5py has loaded.
        set_options = getattr(ctypes.CDLL(h5py.defs.__file__), "H5Pset_chunk_opts", None)
        if not set_options or set_options(ctypes.c_int64(creation.id), 2) < 0:
            raise ValueError("this build of h5py cannot write `unfiltered_edges`")
    return creation


def generate(fixture: Table, path: Path, counts_decodes: bool = False) -> None:
    array, shape = array_of(fixture), fixture["shape"]
    # A format that this library lacks becomes its newest. Only metadata differs between them.
    bounds = [
        name if hasattr(h5py.h5f, f"LIBVER_{name.upper().replace('V108', 'V18')}") else "latest"
        for name in fixture.get("format", ["v110", "v110"])
    ]
    unlimited = fixture.get("unlimited", [])
    most = [h5py.h5s.UNLIMITED if axis in unlimited else length for axis, length in enumerate(shape)]
    space = h5py.h5s.create_simple(tuple(shape), tuple(most))
    creation = creation_list(fixture, counts_decodes)
    select, *loops = fixture.get("written", "...").split(" for ")
    with path.open("w+b") as image, h5py.File(image, "w", libver=tuple(bounds)) as file:
        for name in [b"copy", b"data"] if fixture.get("deleted_copy") else [b"data"]:
            dataset = h5py.h5d.create(file.id, name, h5py.h5t.py_create(array.dtype), space, creation)
            for selection in selections(select, loops, shape):
                selected = spaces(dataset, selection)[1]
                dataset.write(selected, selected, array)
            dataset.close()
        file.pop("copy", None)


# Measuring


class Reading:
    """One run of some selections on a file opened afresh."""

    LOG_READS, RAW_READ = 0x2, re.compile(r" *(\d+)- *\d+ \( *(\d+) bytes\) \(H5FD_MEM_DRAW\) Read")

    def __init__(self, path: Path, cache: Cache, chosen: Iterable[Selection], reopen: str | None) -> None:
        self.cache, self.selections, self.selected_bytes = cache, 0, 0
        self.requests: Counter[tuple[int, int]] = Counter()
        log, driver = path.with_suffix(".log"), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        driver.set_fapl_log(bytes(log), self.LOG_READS, 0)
        access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
        access.set_chunk_cache(*cache)

        def between_closes(some: Iterable[Selection], what: str) -> Iterable[Iterable[Selection]]:
            return ([selection] for selection in some) if reopen == what else [some]

        for of_file in between_closes(chosen, "file"):
            file = h5py.h5f.open(bytes(path), h5py.h5f.ACC_RDONLY, driver)
            for of_dataset in between_closes(of_file, "dataset"):
                self.read(h5py.h5d.open(file, b"data", access), of_dataset)
            file.close()
            with log.open() as lines:
                self.requests.update((int(it[1]), int(it[2])) for it in map(self.RAW_READ.match, lines) if it)

    def read(self, dataset: Any, chosen: Iterable[Selection]) -> None:
        if dataset.get_create_plist().get_layout() == h5py.h5d.CHUNKED:
            self.cache = dataset.get_access_plist().get_chunk_cache()
        dtype, stored_type = dataset.dtype, dataset.get_type()
        for selection in chosen:
            values = np.empty([len(axis) for axis in selection], dtype)
            if values.size:
                dataset.read(*spaces(dataset, selection), values, stored_type)
            self.selections += 1
            self.selected_bytes += values.nbytes
        dataset.close()


class Subject:
    """A fixture on disk, and where its chunks lie."""

    def __init__(self, fixture: Table, path: Path, counter: DecodeCounter | None) -> None:
        self.path, self.twin, self.shape = path, path.with_suffix(".twin"), fixture["shape"]
        generate(fixture, path)
        stored: list[Any] = []
        with h5py.File(path) as file:
            data = file["data"]
            chunks, filtered = data.chunks, data.id.get_create_plist().get_nfilters() > 0
            self.chunk_bytes = math.prod(chunks or self.shape) * data.dtype.itemsize
            if chunks:
                data.id.chunk_iter(stored.append)
        self.extents = {(chunk.byte_offset, chunk.size) for chunk in stored}
        self.starts = sorted(offset for offset, _ in self.extents)
        self.filtered = set(self.extents) if filtered else set()
        if fixture.get("unfiltered_edges"):
            # HDF5 can misreport where in the array a chunk lies, so the edge chunks are found by reading.
            partial = [axis for axis, length in enumerate(self.shape) if length % chunks[axis]]
            edges = [positions((slice(None),) * axis + (-1,), self.shape) for axis in partial]
            self.filtered -= set(Reading(path, (1, self.chunk_bytes, 0), edges, None).requests)
        self.counter = counter if filtered else None
        if self.counter:
            generate(fixture, self.twin, counts_decodes=True)

    def measure(self, pattern: Table, cache: Cache) -> Table:
        def run(path: Path) -> Reading:
            chosen = selections(pattern["select"], pattern.get("for", []), self.shape)
            return Reading(path, cache, chosen, pattern.get("reopen"))

        reading = run(self.path)
        requests = reading.requests
        whole = {extent: times for extent, times in requests.items() if extent in self.extents}
        touched = {bisect.bisect(self.starts, offset) for offset, _ in requests}
        decodes = sum(times for extent, times in whole.items() if extent in self.filtered)
        if self.counter:
            self.counter.calls = 0
            run(self.twin)
        return {
            "shape": "x".join(map(str, self.shape)),
            **dict(zip(["rdccNslots", "rdccNbytes", "rdccW0"], reading.cache, strict=True)),
            "selections": reading.selections,
            "scalarSelections": reading.selections,
            "selectedBytes": reading.selected_bytes,
            "distinctChunks": len(touched) if self.starts else 0,
            "rawReads": requests.total(),
            "rawBytes": sum(size * times for (_, size), times in requests.items()),
            "rawChunkReads": sum(whole.values()),
            "rawChunkBytes": sum(size * times for (_, size), times in whole.items()),
            "filterCalls": self.counter.calls if self.counter else "",
            "chunkDecodeBytesInferred": decodes * self.chunk_bytes,
        }


# Studies


def sweep(setting: Any) -> list[int]:
    if isinstance(setting, list):
        return [value for item in setting for value in sweep(item)]
    if isinstance(setting, dict):
        return list(range(setting["from"], setting["to"] + 1, setting.get("step", 1)))
    if not (size := re.fullmatch(r"([\d.]+)\s*([kmgtp]?)(i?)b?", str(setting).strip().lower())):
        raise ValueError(f"`{setting}` is not a size")
    return [int(float(size[1]) * (1024 if size[3] else 1000) ** " kmgtp".index(size[2] or " "))]


def caches(case: Table, reader: str, chunk_bytes: int) -> Iterator[Cache]:
    nslots, nbytes = READERS[reader]
    if reader == "netcdf-4.9" and chunk_bytes > nbytes:
        nbytes = 64 * MIB
    w0 = float((np.float32 if reader.startswith("netcdf") else np.float64)(case.get("w0", 0.75)))
    return itertools.product(sweep(case.get("nslots", nslots)), sweep(case.get("nbytes", nbytes)), [w0])


def obstacle(study: Table, case: Table) -> str | None:
    if case.get("predict"):
        return "it is only predicted"
    if "recorded" in study["patterns"][case["pattern"]]:
        return "its pattern is a recorded trace, which only h5gauge reads"
    return None if "fixture" in study | case else "it reads a file of its author's, not a generated fixture"


def rows(study: Table, cases: list[Table], counter: DecodeCounter | None, folder: Path) -> Iterator[Table]:
    fixtures = [(study | case)["fixture"] for case in cases]
    subject_of = functools.cache(lambda nth: Subject(fixtures[nth], folder / f"{nth}.h5", counter))
    for repetition in range(1, study.get("repetitions", 1) + 1):
        for case, fixture in zip(cases, fixtures, strict=True):
            subject, reader = subject_of(fixtures.index(fixture)), case.get("reader", "hdf5-2.3")
            labels = {"repetition": repetition, "case": case["id"], "order": case["pattern"]}
            for cache in caches(case, reader, subject.chunk_bytes):
                yield labels | {"reader": reader} | subject.measure(study["patterns"][case["pattern"]], cache)


def cell(value: Any) -> str:
    text = np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
    # A spreadsheet would run such a cell.
    guard = "'" if re.match(r"[\t\r]|\s*[=+\-@]", text) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def replicate(path: Path) -> None:
    study = tomllib.loads(path.read_text("utf-8-sig"))
    if (study.get("version"), study.get("kind")) != (1, "reads"):
        raise ValueError('only a study with `version = 1` and `kind = "reads"` can be replicated')
    wanted = study.get("columns", DEFAULT_COLUMNS)
    columns = [name for name in wanted if name not in MODEL_COLUMNS]
    notes = [f"Measuring with h5py {h5py.__version__} on HDF5 {h5py.version.hdf5_version}."]
    notes += [f"Left out the column {name}: it is predicted." for name in wanted if name in MODEL_COLUMNS]
    notes += [f"Left out {it['id']!r}: {why}." for it in study["cases"] if (why := obstacle(study, it))]
    print(*notes, sep="\n", file=sys.stderr)
    if not (cases := [case for case in study["cases"] if not obstacle(study, case)]):
        raise ValueError("no case is left to measure")
    counter, lines = DecodeCounter() if "filterCalls" in columns else None, [",".join(columns)]
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(study, cases, counter, Path(folder)):
            lines.append(",".join(cell(row[name]) for name in columns))
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    try:
        replicate(Path(sys.argv[1]))
    except KeyError as name:
        sys.exit(f"{sys.argv[1]}: {name} is missing or unknown. Take the study and the script from one site.")
    except (OSError, ValueError, TypeError, IndexError, ArithmeticError, SyntaxError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
