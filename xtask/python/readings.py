"""What netCDF4, pandas and anndata give of a file."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import netCDF4
import numpy as np
import pandas


def digest(array: Any) -> str:
    array = np.asarray(array)
    return hashlib.sha256(
        repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    ).hexdigest()


def with_netcdf(path: Path) -> Iterator[Any]:
    """Each variable in order, and the names of all attributes, each read."""
    groups: list[Any] = [netCDF4.Dataset(path)]
    groups[0].set_auto_maskandscale(False)
    is_own = hasattr(groups[0], "_NCProperties")
    for group in groups:
        groups.extend(group.groups.values())
        for name, holder in [("", group), *group.variables.items()]:
            attributes = [key for key in holder.ncattrs() if holder.getncattr(key) is not None]
            values = digest(holder[...]) if name and holder.shape and holder.size < 1 << 20 else None
            # In another's file, attributes have no order, and netCDF pads short datasets with stray bytes.
            yield [group.path, name, *([values, attributes] if is_own else [None, sorted(attributes)])]


def with_pandas(path: Path) -> Iterator[Any]:
    with pandas.HDFStore(path, "r") as store:
        yield from ([key, store[key].to_csv()] for key in store)


def with_anndata(path: Path) -> Iterator[Any]:
    cells = anndata.read_h5ad(path)
    yield [repr(cells), cells.obs.to_csv(), repr(cells.obs.dtypes), cells.to_df().to_csv()]


READERS = {"netcdf": with_netcdf, "pandas": with_pandas, "anndata": with_anndata}
