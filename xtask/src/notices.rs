//! The licences of everything that is compiled into `h5gauge`.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools::CARGO_ABOUT;

/// The blosc-src crate ships no licence. The first is from conda-forge's blosc 1.21.6, and the second
/// from Debian's libblosc1.
const C_BLOSC: [(&str, &str); 2] = [
    ("C-Blosc, in blosc-src", include_str!("../notices/c-blosc-license.txt")),
    ("The code of others in C-Blosc", include_str!("../notices/c-blosc-copyright.txt")),
];

/// Each C library, and words that only its own licence has.
const C_LIBRARIES: [(&str, &str); 5] = [
    ("HDF5", "The HDF Group"),
    ("zlib", "jloup@gzip.org"),
    ("zstd", "For Zstandard software"),
    ("lz4", "LZ4 Library"),
    ("lzf", "Marc Alexander Lehmann"),
];

pub(crate) fn notices(sh: &Shell) -> Result<String> {
    let about = CARGO_ABOUT.install(sh)?.join("bin/cargo-about");
    let mut text = cmd!(sh, "{about} generate --locked --fail --manifest-path crates/h5gauge/Cargo.toml --config xtask/notices/about.toml xtask/notices/notices.hbs").read()?;
    // When a licence file has changed, cargo-about only warns, and falls back on a generic text.
    for (library, words) in C_LIBRARIES {
        ensure!(
            text.contains(words),
            "the notices lack the licence of {library}: update its entry in xtask/notices/about.toml"
        );
    }
    let rule = "=".repeat(72);
    text.extend(C_BLOSC.map(|(title, licence)| format!("\n{rule}\n{title}\n{rule}\n\n{licence}")));
    Ok(text)
}
