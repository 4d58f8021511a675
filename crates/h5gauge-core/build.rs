//! Refuses any library but the pinned ones. Notes the version of the compiler, a host fact of every
//! study, and where a test finds the C headers.

/// Each library, what its sys crate sets only if it compiled the pinned source, and what can stop that.
const PINNED: [(&str, &str, &str); 2] =
    [("HDF5", "DEP_HDF5_ROOT", "HDF5_DIR"), ("zlib", "DEP_Z_ROOT", "LIBZ_SYS_STATIC")];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    for (library, proof, switch) in PINNED {
        if std::env::var_os(proof).is_none() {
            println!(
                "cargo::error=h5gauge measures with its own {library}, and this build would link another, \
                 most likely because {switch} is set. Build without it, as in `env -u {switch} cargo …`"
            );
            return Ok(());
        }
    }
    let output = std::process::Command::new(std::env::var("RUSTC")?).arg("--version").output()?;
    let banner = String::from_utf8(output.stdout)?;
    println!("cargo::rustc-env=H5GAUGE_RUSTC={}", banner.split(' ').nth(1).unwrap_or("unknown"));
    println!("cargo::rustc-env=H5GAUGE_HDF5_INCLUDE={}", std::env::var("DEP_HDF5_INCLUDE")?);
    Ok(())
}
