//! Compiles `preload/` into a shared library. Stable cargo cannot depend on one, so this calls rustc.

use std::env::var;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=preload");
    println!("cargo::rustc-check-cfg=cfg(has_recorder)");
    let target = var("TARGET")?;
    if target != "x86_64-unknown-linux-gnu" {
        return Ok(());
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args([
        "preload/lib.rs",
        "--crate-name=h5gauge_preload",
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    rustc.args([
        "-Copt-level=3",
        "-Clto",
        "-Cstrip=symbols",
        "--target",
        &target,
        "--out-dir",
        &var("OUT_DIR")?,
    ]);
    if let Ok(linker) = var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err("the preloaded library did not compile".into());
    }
    println!("cargo::rustc-cfg=has_recorder");
    Ok(())
}
