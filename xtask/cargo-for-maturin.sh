#!/bin/sh
# Stands in for cargo under maturin. That builds one package, whose dependencies then have other
# features than in the workspace, and would all be compiled again. This finds the usual build done.
unset CARGO
if [ "$1" = rustc ]; then
    exec cargo build --locked --workspace --bin h5gauge --profile "${H5GAUGE_PROFILE:?}" \
        --message-format json-render-diagnostics
fi
exec cargo "$@"
