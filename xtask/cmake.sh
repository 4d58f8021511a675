#!/bin/sh
# The CMake that builds HDF5: the one that `cargo xtask setup` fetched, or else the system's.
fetched="$(dirname "$0")/../target/tools/cmake/cmake/data/bin/cmake"
if [ -x "$fetched" ]; then
    exec "$fetched" "$@"
fi
if ! command -v cmake >/dev/null; then
    echo "HDF5 needs CMake 3.26 or later, and there is none. Run: cargo xtask setup" >&2
    exit 1
fi
exec cmake "$@"
