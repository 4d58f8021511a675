//! The release archive: the binary, shell completions, and the licence of everything linked in.

use anyhow::Result;
use h5gauge_study::sha256;
use xshell::{Shell, cmd};

use crate::build;
use crate::notices::notices;

pub(crate) fn dist(sh: &Shell) -> Result<()> {
    let binary = build::h5gauge(sh, true)?;
    let name = format!(
        "h5gauge-{}-{}-{}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let out = build::target_folder(sh)?.join("dist");
    sh.remove_path(&out)?;
    let folder = sh.create_dir(out.join(&name))?;
    for file in
        [binary.as_path(), "README.md".as_ref(), "LICENSE-MIT".as_ref(), "LICENSE-APACHE".as_ref()]
    {
        sh.copy_file(file, &folder)?;
    }
    for shell in ["bash", "zsh", "fish"] {
        sh.write_file(
            folder.join(format!("completions/h5gauge.{shell}")),
            cmd!(sh, "{binary} completions {shell}").read()? + "\n",
        )?;
    }
    sh.write_file(folder.join("THIRD-PARTY-NOTICES.txt"), notices(sh)?)?;

    let archive = format!("{name}.tar.gz");
    let _inside = sh.push_dir(&out);
    cmd!(sh, "tar --sort=name --owner=0 --group=0 --numeric-owner --create --gzip --file {archive} {name}").quiet().run()?;
    sh.write_file(
        "SHA256SUMS",
        format!("{}  {archive}\n", sha256(sh.read_binary_file(&archive)?)),
    )?;
    sh.remove_path(&folder)?;
    println!("Built {}, with SHA256SUMS beside it.", out.join(archive).display());
    Ok(())
}
