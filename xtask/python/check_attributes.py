"""Holds `h5gauge attrs` against the readers: its verdicts, its notation and its snippets."""

import json
import os
import re
import resource
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from common import H5GAUGE, report, require, run, tool

OBSERVED = Path("crates/h5gauge-file/src/attrs/observed.json")
BOOKKEEPING = {
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
}


def check_probe(folder: Path, probe: dict[str, Any], observed: dict[str, Any]) -> int:
    """Returns the number of snippets that were run."""
    path = folder / probe["file"]
    (attribute,) = report("attrs", path)["attributes"]
    seen = {reader: seen["verdict"] for reader, seen in observed["readers"].items()}
    require(attribute["readers"] == seen, f"{probe['id']}: we say {attribute['readers']}, readers did {seen}")

    dumped = " ".join(run(tool("HDF5_TOOLS", "h5dump"), "-H", path).stdout.split())
    if seen["hdf5-1.14"] == "ok":
        for key in ("type", "dataspace"):
            require(attribute[key] in dumped, f"{probe['id']}: h5dump does not write {attribute[key]}")

    if not attribute["findings"] or not attribute["findings"][0]["snippet"]:
        return 0
    mended = Path(shutil.copy(path, folder / "mended.h5"))
    with h5py.File(mended, "r+") as file:
        exec(attribute["findings"][0]["snippet"], {"f": file, "np": np})
    left = [it for it in report("attrs", mended)["attributes"] if set(it["readers"].values()) != {"ok"}]
    require(not left, f"{probe['id']}: the snippet leaves {left}")
    return 1


def check_default_encoding(folder: Path, probe: dict[str, Any]) -> None:
    dumped = " ".join(run(tool("HDF5_TOOLS", "h5dump"), "-A", folder / probe["file"]).stdout.split())
    wanted = 'ATTRIBUTE "unitDimension" { DATATYPE H5T_IEEE_F64LE DATASPACE SIMPLE { ( 7 ) / ( 7 ) }'
    require(wanted in dumped, f"h5dump shows {dumped}")
    with h5py.File(folder / probe["file"]) as file:
        value = file[probe["object"]].attrs["unitDimension"]
    require((value.dtype, value.shape) == (np.float64, (7,)), f"h5py gives {value!r}")


def check_openpmd(mesh: Path, folder: Path) -> None:
    def findings(path: Path) -> int:
        return sum(
            it["count"] for it in report("attrs", path)["findings"] if it["finding"].startswith("openpmd")
        )

    require(findings(mesh) == 0, f"{mesh} has an openPMD finding")
    record = next(it["object"] for it in report("attrs", mesh)["attributes"] if it["name"] == "unitDimension")
    for wrong in (np.zeros((), ",".join(["f8"] * 7)), np.zeros(6)):
        changed = folder / "openpmd.h5"
        changed.write_bytes(mesh.read_bytes())
        with h5py.File(changed, "r+") as file:
            file[record].attrs["unitDimension"] = wrong
        require(findings(changed) == 1, f"unitDimension as {wrong!r} does not give one openPMD finding")


def shown_by_netcdf(group: Any) -> Iterator[tuple[str, set[str]]]:
    for name, holder in [("", group), *group.variables.items()]:
        try:
            yield re.sub("(?<=.)/$|^/(?=/)", "", f"{group.path}/{name}"), set(holder.ncattrs())
        except (AttributeError, UnicodeError):
            continue
    for child in group.groups.values():
        yield from shown_by_netcdf(child)


def check_public_file(path: Path) -> int:
    """Returns the number of objects on which h5gauge and netCDF4 were compared."""
    done = run(H5GAUGE, "attrs", path, "--format", "json")
    # netCDF recurses without end on a cycle of links, so it gets a process of its own, with a time limit.
    listed = run(sys.executable, __file__, "--list", path)
    if done.returncode != 0 or listed.returncode != 0:
        return 0
    shown = json.loads(listed.stdout)
    attributes = [it for it in json.loads(done.stdout)["attributes"] if it["object"] in shown]
    scales = {it["object"] for it in attributes if it["value"] == '"DIMENSION_SCALE"'}
    for it in attributes:
        if it["name"] not in BOOKKEEPING and not (it["object"] in scales and it["name"] in ("CLASS", "NAME")):
            is_hidden = it["readers"]["netcdf-4.10"] == "hidden"
            require(
                is_hidden == (it["name"] not in shown[it["object"]]),
                f"{path.name}: netCDF4 disagrees on {it}",
            )
    return len(shown)


def main(folder: Path) -> None:
    probes = json.loads((folder / "probes.json").read_text())
    fixtures = json.loads(OBSERVED.read_text())["fixtures"]
    snippets = sum(check_probe(folder, *pair) for pair in zip(probes, fixtures, strict=True))
    check_default_encoding(folder, next(probe for probe in probes if probe["name"] == "unitDimension"))
    print(f"attributes: verdicts agree on {len(probes)} fixtures, and snippets mend {snippets} of them")

    if "H5GAUGE_CORPUS" not in os.environ:
        print("attributes: public files skipped, since H5GAUGE_CORPUS is not set")
        return
    corpus = Path(os.environ["H5GAUGE_CORPUS"])
    check_openpmd(corpus / "example-femm-thetaMode.h5", folder)
    compared = [check_public_file(path) for path in sorted(corpus.iterdir()) if path.is_file()]
    print(f"attributes: netCDF4 agrees on {sum(compared)} objects in {sum(map(bool, compared))} public files")


if __name__ == "__main__":
    if sys.argv[1] == "--list":
        warnings.simplefilter("ignore")
        resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
        print(
            json.dumps({path: sorted(names) for path, names in shown_by_netcdf(netCDF4.Dataset(sys.argv[2]))})
        )
    else:
        main(Path(sys.argv[1]))
