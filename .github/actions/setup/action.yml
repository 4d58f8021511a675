name: Set up the build
description: Installs Rust, and restores the build of HDF5.
inputs:
  profile:
    description: Which build to cache, dev or release.
    default: dev
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
        rustup default "$version"
        # Incremental state would swell the cache, and a fresh checkout gains little from it.
        echo CARGO_INCREMENTAL=0 >> "$GITHUB_ENV"
    - uses: actions/cache@v6
      with:
        path: |
          ~/.cargo/registry
          target
        key: ${{ runner.os }}-${{ runner.arch }}-${{ inputs.profile }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', 'xtask/src/tools.rs') }}
        restore-keys: ${{ runner.os }}-${{ runner.arch }}-${{ inputs.profile }}-
