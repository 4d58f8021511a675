"""Times h5gauge beside its peers, and prints the benchmark page."""

import functools
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py

import bench_files
import bench_fixes
from bench_page import Against, Row, page
from common import H5GAUGE, TracingFile, Word, beside_corpus, output, report, require, run, tool, write_array

ROUNDS = 5
MILLION = 1_000_000
WHOLE: list[Word] = ["--predict", "--max-work", 100 * MILLION]

Timer = Callable[[], float]


def quietly(*command: Word) -> str:
    """Runs a command with its output thrown away, and returns what it wrote to standard error."""
    return output("sh", "-c", 'exec "$@" 2>&1 >/dev/null', "sh", *command)


def timed(work: Callable[[], object]) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return timer


def command(*words: Word) -> Timer:
    return timed(lambda: quietly(*words))


def race(*timers: Timer, rounds: int = ROUNDS) -> list[float]:
    """The median seconds of each. They take turns, so that a busy moment falls on all alike."""
    return [
        statistics.median(times)
        for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)
    ]


def peak_mebibytes(*words: Word) -> float:
    return int(quietly("time", "--format", "%M", *words).split()[-1]) / 1024


def seconds(figure: float) -> str:
    return f"{figure:.3g} s"


def versus(
    what: str,
    ours: Timer,
    peer_name: str,
    peer: Timer,
    at_most: float | None,
    rounds: int = ROUNDS,
    against: Against = Against.PEER,
) -> Row:
    mine, theirs = race(ours, peer, rounds=rounds)
    return Row(against, what, seconds(mine), f"{seconds(theirs)}, {peer_name}", mine / theirs, at_most)


scaling = functools.partial(versus, against=Against.ITSELF)


def memory_scaling(what: str, words: list[Word], baseline_name: str, baseline: list[Word]) -> Row:
    mine, theirs = peak_mebibytes(*words), peak_mebibytes(*baseline)
    figures = f"{mine:.0f} MiB", f"{theirs:.0f} MiB, {baseline_name}"
    return Row(Against.ITSELF, f"Memory: {what}", *figures, mine / theirs, 1.1)


def memory_budget(what: str, words: list[Word], mebibytes: int) -> Row:
    mine = peak_mebibytes(*words)
    return Row(Against.BUDGET, f"Memory: {what}", f"{mine:.0f} MiB", f"{mebibytes} MiB", mine / mebibytes, 1)


def storage_and_attributes(folder: Path) -> Iterator[Row]:
    chunks, tenth, datasets = (
        bench_files.many_chunks(folder, 1000),
        bench_files.many_chunks(folder, 100),
        bench_files.many_datasets(folder),
    )
    for name, path, target in [("a million chunks", chunks, 0.7), ("50,000 datasets", datasets, 1.0)]:
        yield versus(
            f"`storage`, {name}", command(H5GAUGE, "storage", path), "h5stat", command("h5stat", path), target
        )
        yield memory_budget(f"`storage`, {name}", [H5GAUGE, "storage", path], 150)
    yield scaling(
        "`storage`, a million chunks",
        command(H5GAUGE, "storage", chunks),
        "a tenth as many",
        command(H5GAUGE, "storage", tenth),
        11,
    )
    listing: list[Word] = [H5GAUGE, "storage", "--chunks", "--format", "json"]
    yield memory_scaling(
        "`storage --chunks`, a million", [*listing, chunks], "a tenth as many", [*listing, tenth]
    )
    yield versus(
        "`attrs`, 150,000 attributes",
        command(H5GAUGE, "attrs", datasets),
        "h5dump -A",
        command("h5dump", "-A", datasets),
        0.5,
        3,
    )
    many, few = (command(H5GAUGE, "attrs", bench_files.many_attributes(folder, it)) for it in (20_000, 2000))
    yield scaling("`attrs`, 20,000 attributes on one object", many, "a tenth as many", few, 11)


def reads(folder: Path) -> Iterator[Row]:
    path = bench_files.small_chunks(folder)

    def scalars(passes: int, *flags: Word) -> list[Word]:
        loops = ["--for", f"p=0:{passes}", "--for", "j=0:1000", "--for", "i=0:100"]
        return [H5GAUGE, "reads", path, "data", "--select", "i,j", *loops, *flags]

    def with_h5py() -> None:
        with h5py.File(TracingFile(path)) as file:
            data = file["data"]
            for nth in range(200_000):
                data[nth % 100, nth // 100 % 1000]

    def rates(
        against: Against,
        what: str,
        ours: Timer,
        count: int,
        peer_name: str,
        peer: Timer,
        peer_count: int,
        at_least: float,
    ) -> Row:
        mine, theirs = (
            done / taken for done, taken in zip((count, peer_count), race(ours, peer), strict=True)
        )
        return Row(
            against,
            what,
            f"{mine:,.0f} a second",
            f"{theirs:,.0f} a second, {peer_name}",
            mine / theirs,
            at_least=at_least,
        )

    yield rates(
        Against.PEER,
        "Measuring cached scalar reads",
        command(*scalars(10)),
        MILLION,
        "h5py with a tracing file object",
        timed(with_h5py),
        200_000,
        2.5,
    )
    thrashing = ["--nbytes", "40KiB"]
    predicting, measuring = command(*scalars(200, *thrashing, *WHOLE)), command(*scalars(1, *thrashing))
    yield rates(
        Against.ITSELF,
        "Predicting misses of 4 KiB gzip chunks",
        predicting,
        20 * MILLION,
        "measuring them",
        measuring,
        100_000,
        300,
    )

    def cached(chunks: int, select: str) -> Timer:
        array = ["--shape", f"{2 * chunks}x1024", "--chunks", "1x1024", "--dtype", "f4", "--filter", "gzip"]
        loops = ["--for", f"p=0:{2 * MILLION // chunks}", "--for", f"i=0:{2 * chunks}"]
        return command(
            H5GAUGE,
            "reads",
            *array,
            "--select",
            select,
            *loops,
            "--nbytes",
            4096 * chunks,
            "--nslots",
            100_003,
        )

    for name, select in [("scalars", "i,0"), ("whole chunks", "i,:")]:
        yield scaling(
            f"Predicting {name}, 10,000 chunks cached",
            cached(10_000, select),
            "10 cached",
            cached(10, select),
            3,
        )
    yield memory_scaling("measuring a million selections", scalars(10), "a tenth as many", scalars(1))
    yield memory_scaling("predicting 20 million", scalars(200, *WHOLE), "100,000", scalars(1, *WHOLE))


def advice(folder: Path) -> Iterator[Row]:
    path = bench_files.large_chunks(folder)

    def first_rows() -> None:
        with h5py.File(path, rdcc_nbytes=1 << 20, rdcc_nslots=521) as file:
            data = file["data"]
            for nth in range(1080):
                data[nth // 270, nth // 9 % 30, nth % 9]

    advising = command(H5GAUGE, "advise", path, "data", "--pattern", "rows", "--reader", "hdf5-1.14")
    yield versus(
        "`advise`, The HDF Group's case",
        advising,
        "h5py's first 1,080 rows at 1.14's defaults",
        timed(first_rows),
        0.1,
        1,
    )
    files = [path]
    if "H5GAUGE_CORPUS" in os.environ:
        corpus = Path(os.environ["H5GAUGE_CORPUS"])
        files = [corpus / expected.stem for expected in (corpus / "expected").iterdir()]
    slowest = max(race(*(command(H5GAUGE, "advise", file) for file in files), rounds=3))
    yield Row(
        Against.BUDGET,
        f"`advise` with no pattern, slowest of {len(files)} files",
        seconds(slowest),
        "0.2 s",
        slowest / 0.2,
        1,
    )


def real_size(folder: Path) -> Iterator[Row]:
    path = bench_files.year_of_maps(folder)
    array: list[Word] = ["--shape", "8760x721x1440", "--dtype", "f4", "--filter", "gzip", "--chunks"]
    subjects: list[list[Word]] = [
        [path, "t2m"],
        *([*array, chunks] for chunks in ("1x721x1440", "24x100x100", "8760x10x10")),
    ]
    questions = [
        command(H5GAUGE, name, *subject, "--pattern", pattern)
        for name in ("reads", "advise")
        for subject in subjects
        for pattern in ("rows", "columns", "frames", "time-series", "tiles")
    ]
    with h5py.File(path) as file:
        series, *answers = race(timed(lambda: file["t2m"][:, 360, 720]), *questions, rounds=1)
    yield Row(
        Against.PEER,
        f"`reads` and `advise` on a year of hourly maps, slowest of {len(answers)} questions",
        seconds(max(answers)),
        f"{seconds(series)}, one time series in h5py",
        max(answers) / series,
        0.02,
    )


def first_fixes() -> Iterator[Row]:
    for it in bench_fixes.outcomes():
        require(it.gain >= 1, f"the first fix makes the program slower: {it}")
        yield Row(
            Against.REPORTED_FIX,
            f"Gain of `{it.fix}` on {it.case}",
            f"{it.gain:,.1f} times",
            f"{it.reported_gain:,.1f} times",
            it.gain / it.reported_gain,
            at_least=0.5,
        )


def readme_job(folder: Path) -> Iterator[Row]:
    """The README's slow job, with the three commands that it gives."""
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    script, commands = re.findall(r"```python\n(.*?)```.*?```sh\n(.*?)```", readme, re.DOTALL)[0]
    (folder / "job.py").write_text(script)
    write_array(folder / "maps.h5", (365, 180, 360), (1, 180, 360), "t2m", compression="gzip")
    path = os.pathsep.join([str(Path(H5GAUGE).parent), str(Path(sys.executable).parent), os.defpath])

    def typed(line: str) -> Timer:
        return timed(lambda: output("env", f"PATH={path}", "sh", "-c", line, cwd=folder))

    record, advise, mended = map(typed, commands.splitlines())
    race(record, advise, rounds=1)
    yield versus("The README's job, under `run`", mended, "h5py alone", typed("python job.py"), None, 1)


def recording(folder: Path) -> Iterator[Row]:
    script = "import h5py, sys\ndata = h5py.File(sys.argv[1])['data']\n"
    script += "for n in range(1_000_000): data[n % 100, n % 1000]"
    program: list[Word] = [sys.executable, "-c", script, bench_files.small_chunks(folder)]
    recorded = command(H5GAUGE, "record", "--output", folder / "bench.trace", "--", *program)
    yield versus(
        "`record`, a million scalar reads in h5py", recorded, "unrecorded", command(*program), 1.1, 9
    )
    require(
        report("reads", "--trace", folder / "bench.trace")["datasets"][0]["selections"] == MILLION,
        "reads were lost",
    )


def rewriting(folder: Path) -> Iterator[Row]:
    maps, longer, what = (
        bench_files.maps(folder),
        bench_files.maps(folder, 10),
        "`repack`, 300 MB of maps to series",
    )
    ours, theirs = folder / "ours.nc", folder / "theirs.nc"

    def repack(source: Path, *flags: Word) -> list[Word]:
        return [H5GAUGE, "repack", source, ours, "--force", "--chunks", "v=1200x10x10", *flags]

    tight = ["--max-memory", "64MiB"]
    nccopy = command(tool("NETCDF_TOOLS", "nccopy"), "-c", "v:1200,10,10", maps, theirs)
    h5repack = command(tool("HDF5_TOOLS", "h5repack"), "-l", "v:CHUNK=1200x10x10", maps, theirs)
    for name, peer, target, rounds in [("nccopy", nccopy, 0.6, 3), ("h5repack", h5repack, 0.2, 1)]:
        yield versus(what, command(*repack(maps)), name, peer, target, rounds)
        with h5py.File(theirs) as file:
            require(file["v"].chunks == (1200, 10, 10), f"{name} made other chunks")
        mine, others = (path.stat().st_size for path in (ours, theirs))
        yield Row(
            Against.PEER,
            f"Size: {what}",
            f"{mine / 1e6:.1f} MB",
            f"{others / 1e6:.1f} MB, {name}",
            mine / others,
            1,
        )

    small, large = repack(maps, *tight), repack(longer, *tight)
    yield versus("`repack` within 64 MiB", command(*small), "nccopy", nccopy, 1, 3)
    yield scaling("`repack` within 64 MiB, 3 GB", command(*large), "300 MB", command(*small), 12, 1)
    yield memory_budget("`repack` within 64 MiB", small, 128)
    yield memory_scaling("`repack` within 64 MiB, 3 GB", large, "300 MB", small)
    ours.unlink()
    theirs.unlink()


def scale(folder: Path) -> Iterator[Row]:
    def workspace(studies: int) -> Timer:
        root = folder / f"{studies}-studies"
        output(H5GAUGE, "init", root)
        for nth in range(1, studies):
            output(
                H5GAUGE, "new", ("reads", "storage", "attributes")[nth % 3], f"study-{nth}", "--root", root
            )
        return command(H5GAUGE, "publish", "--root", root)

    def archive(files: int) -> Path:
        root = folder / f"{files}-files"
        root.mkdir()
        for nth in range(files):
            shutil.copy(sample, root / f"{nth}.h5")
        return root

    sample, hundred = bench_files.many_chunks(folder, 3), workspace(100)
    yield scaling("`publish`, 100 studies", hundred, "10 studies", workspace(10), 11)
    one_core = command(
        "taskset",
        "--cpu-list",
        min(os.sched_getaffinity(0)),
        H5GAUGE,
        "publish",
        "--root",
        folder / "100-studies",
    )
    yield scaling("`publish`, 100 studies", hundred, "on one core", one_core, 0.8)
    large = archive(1000)
    thousand = command(H5GAUGE, "storage", large)
    yield scaling(
        "`storage`, 1,000 files", thousand, "100 files", command(H5GAUGE, "storage", archive(100)), 11
    )
    yield scaling(
        "`storage`, 1,000 files", thousand, "one worker", command(H5GAUGE, "storage", large, "--jobs", 1), 0.8
    )
    yield checking("1,000 like files", large)
    if corpus := beside_corpus("corpus"):
        files = [(corpus / expected.stem) for expected in sorted((corpus / "expected").iterdir())]
        (mixed := folder / "mixed").mkdir()
        for nth in range(1000):
            (mixed / f"{nth}.h5").symlink_to(files[nth % len(files)])
        yield checking("1,000 files from the corpus", mixed)


def checking(what: str, archive: Path) -> Row:
    def both() -> None:
        quietly(H5GAUGE, "storage", archive)
        quietly(H5GAUGE, "attrs", archive)

    # The exit status says what was found, which is no failure here.
    check = timed(lambda: run(H5GAUGE, "check", archive))
    return scaling(f"`check`, {what}", check, "`storage` and `attrs`", timed(both), 1.5, 3)


def main(folder: Path) -> None:
    for program, package in [("h5stat", "hdf5-tools"), ("time", "time")]:
        require(shutil.which(program), f"{program} is missing; on Debian, install {package}")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for part in (
            storage_and_attributes(folder),
            reads(folder),
            advice(folder),
            real_size(folder),
            first_fixes(),
            readme_job(Path(scratch)),
            recording(folder),
            rewriting(folder),
            scale(Path(scratch)),
        ):
            for row in part:
                print(row, file=sys.stderr)
                rows.append(row)
    print(page(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
