//! Opens a file, or says what it is if it is not sound HDF5.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail};
use h5gauge_model::text;

use crate::LibraryError;
use crate::ffi::File;
use crate::tap::Tap;

const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

/// A user's file, or a fixture in memory.
#[derive(Clone, Debug)]
pub enum Origin {
    Path(PathBuf),
    Image(Rc<Vec<u8>>),
}

impl Origin {
    pub fn image(bytes: Vec<u8>) -> Self {
        Self::Image(Rc::new(bytes))
    }

    pub(crate) fn tap(&self) -> Result<Rc<Tap>> {
        match self {
            Self::Path(path) => Tap::on_file(path)
                .map_err(|error| anyhow!("cannot open it: {error}. Name a readable file")),
            Self::Image(image) => Ok(Tap::on_image(image.clone())),
        }
    }

    pub(crate) fn open(&self) -> Result<File> {
        self.open_through(self.tap()?)
    }

    pub(crate) fn open_through(&self, tap: Rc<Tap>) -> Result<File> {
        let name = match self {
            Self::Path(path) => path,
            Self::Image(_) => Path::new("fixture"),
        };
        File::open(name, tap.clone()).or_else(|error| {
            if !has_signature(&tap) {
                bail!(what_else(&tap));
            }
            let stack = error.downcast_ref::<LibraryError>().map_or("", |error| &error.stack);
            let explanation = if stack.contains("truncated file") {
                format!("it is truncated: it has {} bytes, fewer than its header says. Copy or download it again", text::count(tap.len()))
            } else if stack.contains("already open for write") {
                "it is marked as open for writing. Wait for the writer or, if that has crashed, run `h5clear -s` on a copy".into()
            } else {
                DAMAGED.into()
            };
            Err(error).context(explanation)
        })
    }
}

pub(crate) const DAMAGED: &str = "it is damaged, or truncated. Restore it from a copy";

/// The signature lies at byte 0, or after a user block of 512, 1024, 2048... bytes.
fn has_signature(tap: &Tap) -> bool {
    let offsets = std::iter::successors(Some(0_u64), |offset| Some((offset * 2).max(512)));
    offsets.take_while(|offset| *offset < tap.len()).any(|offset| {
        let mut start = [0; SIGNATURE.len()];
        tap.peek(offset, &mut start).is_ok() && start == *SIGNATURE
    })
}

pub fn looks_like_hdf5(path: &Path) -> bool {
    Tap::on_file(path).is_ok_and(|tap| has_signature(&tap))
}

fn what_else(tap: &Tap) -> String {
    let mut start = [0; 32];
    if let Err(error) = tap.peek(0, &mut start) {
        return format!("cannot read it: {error}");
    }
    let known: [(&[u8], &str); 8] = [
        (
            b"CDF\x01",
            "it is netCDF-3 (classic), which is not HDF5. Convert it with `nccopy -k nc4`",
        ),
        (
            b"CDF\x02",
            "it is netCDF-3 (64-bit offset), which is not HDF5. Convert it with `nccopy -k nc4`",
        ),
        (b"CDF\x05", "it is netCDF-3 (CDF-5), which is not HDF5. Convert it with `nccopy -k nc4`"),
        (b"\x0e\x03\x13\x01", "it is HDF4, which is not HDF5. Convert it with `h4toh5`"),
        (
            b"version https://git-lfs",
            "it is a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
        ),
        (b"MATLAB 5", "it is a MAT-file older than v7.3, which is not HDF5. Save it with `-v7.3`"),
        (b"\x1f\x8b", "it is gzip-compressed, not HDF5. Unpack it first"),
        (b"h5gauge trace", "it is a recorded trace, not HDF5. Give it to `h5gauge reads --trace`"),
    ];
    match known.iter().find(|(magic, _)| start.starts_with(magic)) {
        _ if tap.len() == 0 => "it is empty (0 bytes). Check the program that wrote or copied it",
        Some((_, what)) => what,
        None if tap.len() < 8 && SIGNATURE.starts_with(&start[..tap.len() as usize]) => {
            "it is truncated within its signature. Copy or download it again"
        }
        None => "it is not an HDF5 file, or its start is damaged: it has no HDF5 signature",
    }
    .into()
}
