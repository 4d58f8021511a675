//! Finds the process that is writing a file. A SWMR writer holds no lock, and nor does one that was told not to.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use h5gauge_file::Process;

/// Sees only this machine's processes, those that the user may look into, and only on Linux.
pub(crate) fn process_writing(path: &Path) -> Option<Process> {
    let path = path.canonicalize().ok()?;
    // A descriptor's link has the permissions that it was opened with.
    let writes = |descriptor: fs::DirEntry| {
        descriptor.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
            && fs::read_link(descriptor.path()).is_ok_and(|target| target == path)
    };
    fs::read_dir("/proc").ok()?.flatten().find_map(|process| {
        let id = process.file_name().to_str()?.parse().ok()?;
        fs::read_dir(process.path().join("fd")).ok()?.flatten().any(writes).then(|| {
            let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
            Process { id, name: name.trim_end().into() }
        })
    })
}
