"""Runs each command and snippet that h5gauge prints, on a copy, and looks for anything lost."""

import collections
import functools
import json
import os
import runpy
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

import awkward_files
import content
import readings
from common import H5GAUGE, TOO_LARGE, apart, beside_corpus, output, require, run

DATASETS_PER_FILE = 2
# So small that any chunked dataset gets advice on both its cache and its shape.
SLOW_READS = ["--pattern", "time-series", "--nbytes", "1", "--max-chunk", "16KiB", "--predict"]


class Trial:
    """One file, copied into a folder of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.path = source, folder / source.name
        shutil.copyfile(source, self.path)
        self.ran: collections.Counter[str] = collections.Counter()
        self.read_before: dict[str, Any] = {}

    def report(self, command: str, *arguments: str) -> Any:
        done = run(
            H5GAUGE, command, f"./{self.path.name}", *arguments, "--format", "json", cwd=self.path.parent
        )
        return json.loads(done.stdout) if done.returncode == 0 else None

    @functools.cached_property
    def facts(self) -> content.Facts:
        return content.facts_of(self.source)

    def reading(self, reader: str, path: Path) -> Any:
        return apart(lambda: list(readings.READERS[reader](path)))

    def check_readers(self, changed: Path, what: str, attributes_may_change: bool) -> None:
        with h5py.File(self.source) as file:
            marks = {"pandas": "PYTABLES_FORMAT_VERSION" in file.attrs, "anndata": "obs" in file}
        for reader in ["netcdf", *(reader for reader, is_marked in marks.items() if is_marked)]:
            if reader not in self.read_before:
                self.read_before[reader] = self.reading(reader, self.source)
            if (before := self.read_before[reader]) is None:
                continue
            after = self.reading(reader, changed)
            require(after is not None, f"{reader} fails after {what}")
            if reader == "netcdf" and attributes_may_change:
                before, after = ([item[:3] for item in items] for items in (before, after))
            require(before == after, f"{reader} reads something else after {what}")
            self.ran[f"readings by {reader}"] += 1

    def oracle_differences(self, changed: Path) -> list[str]:
        """By a second comparison, if one lies beside the corpus. It says nothing where h5py crashes in it."""
        script = beside_corpus("oracle/same.py")
        found = script and apart(lambda: runpy.run_path(str(script))["differences"](self.source, changed))
        self.ran["second comparisons"] += found is not None
        return found or []

    def rewrite(self, command: str, chunked: tuple[str, list[int]] | None = None, mends: Any = None) -> None:
        copy = self.path.parent / shlex.split(command)[3 if command.startswith("h5gauge ") else -1]
        is_ours = command.startswith("h5gauge ")
        for tools in ["HDF5_TOOLS"] if is_ours else ["HDF5_TOOLS", "NETCDF_TOOLS"]:
            require(not copy.exists(), f"`{command}` would overwrite a file")
            search = f"PATH={Path(H5GAUGE).parent}:{os.environ[tools]}/bin:{os.environ['PATH']}"
            done = run("env", search, "bash", "-c", command, cwd=self.path.parent)
            # Nothing short of decoding all the data can foresee a corrupt chunk, and then it says so.
            if done.returncode and "unreadable" in self.facts.values():
                return copy.unlink(missing_ok=True)
            require(done.returncode == 0, f"`{command}` fails: {done.stderr}")
            lost = content.differences(self.facts, content.facts_of(copy))
            require(not lost, f"`{command}` changes {lost}")
            if mends and mends[0] != "many-objects":
                left = json.loads(run(H5GAUGE, "check", copy, "--format", "json").stdout)["findings"]
                require(
                    mends not in [(it["finding"], it["object"]) for it in left], f"`{command}` leaves {mends}"
                )
            if chunked:
                with h5py.File(copy) as file:
                    require(list(file[chunked[0]].chunks or []) == chunked[1], f"`{command}` does nothing")
            if tools == "HDF5_TOOLS":
                require(not (lost_too := self.oracle_differences(copy)), f"`{command}` changes {lost_too}")
                self.check_readers(copy, f"`{command}`", attributes_may_change=False)
            copy.unlink()
        self.ran["rewrites"] += 1

    def check_storage(self) -> list[Any]:
        storage = self.report("storage") or {"findings": [], "datasets": []}
        checked = run(H5GAUGE, "check", f"./{self.path.name}", "--format", "json", cwd=self.path.parent)
        commands: dict[str, Any] = {}
        for finding in json.loads(checked.stdout or "{}").get("findings", []):
            for line in finding["remedy"].splitlines():
                if line.startswith("h5gauge repack "):
                    commands.setdefault(finding["finding"], (line, finding["object"]))
        for name, (command, place) in commands.items() if self.path.name not in TOO_LARGE else []:
            self.rewrite(command, mends=(name, place))
        return [it for it in storage["datasets"] if it["shape"] and 0 < it["nominalBytes"] < 1 << 26]

    def check_advice(self, name: str) -> None:
        advice = self.report("advise", name, *SLOW_READS)
        snippets = advice["snippets"] if advice else {}
        for program in ("repack", "h5repack", "nccopy"):
            if snippets.get(program):
                shape = advice["chunkShapes"][0]["chunkShape"]
                self.rewrite(snippets[program], None if "\ufffd" in name else (advice["dataset"], shape))
        if not snippets.get("h5py"):
            return
        names: dict[str, Any] = {"h5py": h5py, "netCDF4": netCDF4}
        os.chdir(self.path.parent)
        exec(snippets["h5py"], names)
        if content.values(names["dset"], (), names["f"]) != "unreadable":
            exec(snippets["blockLoop"] or "", names)
            if snippets["netcdf4"]:
                exec(snippets["netcdf4"], names)
                names["var"].set_auto_maskandscale(False)
                stored = tuple(slice(length) for length in names["dset"].shape)
                given, held = (np.asarray(names[it][stored]).tolist() for it in ("var", "dset"))
                require(repr(given) == repr(held), f"netCDF gives other values of {name}")
                names["nc"].close()
        names["f"].close()
        self.ran["cache settings"] += 1

    def mend(self, snippet: str, file: h5py.File) -> None:
        """Runs a snippet, and checks that it changes its attribute alone and keeps the values."""
        names: dict[str, Any] = {"f": file, "np": np}
        exec(snippet.splitlines()[0], names)
        attrs, name = names["attrs"], names["name"]
        old = collections.Counter(map(repr, content.leaves(attrs[name], file)))
        others = {key: content.values(attrs, key, file) for key in attrs if key != name}
        exec(snippet, names)
        require(all(content.values(attrs, it, file) == others[it] for it in others), f"{snippet} overwrites")
        new = [leaf for key in attrs if key not in others for leaf in content.leaves(attrs[key], file)]
        # A number may change its type, and opaque data becomes numbers.
        forms = [
            *new,
            *(
                it(leaf)
                for leaf in new
                if isinstance(leaf, int | float) and leaf == leaf and leaf % 1 == 0
                for it in (int, float)
            ),
        ]
        forms += [bool(leaf) for leaf in new if leaf in (0, 1)]
        lost = old - collections.Counter(map(repr, forms))
        require(not lost or "frombuffer" in snippet, f"{snippet}\nloses {lost}")
        self.ran["snippets"] += 1

    def check_snippets(self) -> None:
        attributes = (self.report("attrs") or {"attributes": []})["attributes"]
        due = [
            (it, finding["snippet"]) for it in attributes for finding in it["findings"] if finding["snippet"]
        ]
        if not due:
            return
        mended = Path(shutil.copy(self.path, self.path.with_name("mended.h5")))
        with h5py.File(mended, "r+") as file:
            for _, snippet in due:
                self.mend(snippet, file)
        before = self.facts
        meant = {(it["object"], content.attribute_key(it["name"])) for it, _ in due}
        for name, fact in content.differences(before, content.facts_of(mended)):
            is_new = (name, fact) not in before and fact.startswith("@")
            require(
                is_new or (name.decode(errors="replace"), fact) in meant, f"snippets change {name!r} {fact}"
            )
        lost = [line for line in self.oracle_differences(mended) if " @" not in line]
        require(not lost, f"snippets change {lost}")
        self.check_readers(mended, "the snippets", attributes_may_change=True)

    def check_next_commands(self) -> None:
        survey = run(H5GAUGE, "advise", f"./{self.path.name}", cwd=self.path.parent).stdout
        for line in survey.splitlines():
            if line.strip().startswith("h5gauge advise "):
                done = run(
                    "bash", "-c", line.replace("h5gauge", shlex.quote(H5GAUGE), 1), cwd=self.path.parent
                )
                require(done.returncode == 0, f"`{line}`: {done.stderr}")
                self.ran["next commands"] += 1


def try_file(source: Path) -> "collections.Counter[str]":
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(source, Path(folder))
        datasets = sorted(trial.check_storage(), key=lambda it: -it["chunkCount"])
        for dataset in datasets[:DATASETS_PER_FILE]:
            trial.check_advice(dataset["path"])
        trial.check_snippets()
        trial.check_next_commands()
        require(trial.path.read_bytes() == source.read_bytes(), "a remedy wrote to its input")
        os.chdir("/")
        return trial.ran


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        own = Path(scratch)
        awkward_files.write_all(own)
        folders = [own, *filter(None, map(beside_corpus, ["corpus", "products"]))]
        if trouble := beside_corpus("cases/trouble.py"):
            output(sys.executable, trouble, own / "trouble")
            folders.append(own / "trouble")
        files = [path for folder in folders for path in sorted(folder.iterdir()) if path.is_file()]
        with ProcessPoolExecutor() as pool:
            trials = {path.name: pool.submit(try_file, path) for path in files}
    failures = [f"{name}: {error}" for name, trial in trials.items() if (error := trial.exception())]
    require(not failures, "\n".join(failures))
    ran = sum((trial.result() for trial in trials.values()), collections.Counter[str]())
    kinds = ["rewrites", "snippets", "cache settings", "readings by netcdf", "readings by pandas"]
    require(all(ran[kind] for kind in kinds), f"some kind of remedy was never tried: {ran}")
    print(
        f"remedies: nothing lost in {len(files)} files: "
        + ", ".join(f"{n} {kind}" for kind, n in ran.items())
    )


if __name__ == "__main__":
    main()
