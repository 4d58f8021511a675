//! What a release carries: the wheel, and an archive of the binary, shell completions, and the
//! licence of everything linked in.

use anyhow::Result;
use h5gauge_study::sha256;
use xshell::{Shell, cmd};

use crate::notices::notices;
use crate::{build, wheel};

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
    let notices = notices(sh)?;
    sh.write_file(folder.join("THIRD-PARTY-NOTICES.txt"), &notices)?;
    let wheel = wheel::pack(sh, "release", &notices, &out)?;

    let archive = format!("{name}.tar.gz");
    let _inside = sh.push_dir(&out);
    cmd!(sh, "tar --sort=name --owner=0 --group=0 --numeric-owner --create --gzip --file {archive} {name}").quiet().run()?;
    sh.remove_path(&folder)?;
    let mut sums = String::new();
    for file in [archive.into(), wheel.file_name().unwrap_or_default().to_string_lossy()] {
        sums += &format!("{}  {file}\n", sha256(sh.read_binary_file(&*file)?));
        println!("Built {}", out.join(&*file).display());
    }
    Ok(sh.write_file("SHA256SUMS", sums)?)
}
