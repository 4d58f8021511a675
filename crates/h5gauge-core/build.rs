//! Notes the version of the compiler, a host fact of every study, and where a test finds the C headers.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let output = std::process::Command::new(std::env::var("RUSTC")?).arg("--version").output()?;
    let banner = String::from_utf8(output.stdout)?;
    println!("cargo::rustc-env=H5GAUGE_RUSTC={}", banner.split(' ').nth(1).unwrap_or("unknown"));
    println!("cargo::rustc-env=H5GAUGE_HDF5_INCLUDE={}", std::env::var("DEP_HDF5_INCLUDE")?);
    Ok(())
}
