//! Why a file cannot be read. It is called damaged only where that is known.

use h5gauge_model::text::{count, printable};
use serde::{Deserialize, Serialize};

use crate::superblock::SIGNATURE;
use crate::{ReadAt, Superblock, Writer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unreadable {
    /// With what the system says.
    CannotOpen(String),
    Empty,
    Foreign(Foreign),
    NoSignature,
    Truncated {
        bytes: u64,
        claimed: Option<u64>,
    },
    /// The first of several files that only the driver that wrote them can join.
    Spread {
        driver: String,
    },
    Written(Writer),
    /// A checksum, a signature or a size is wrong.
    Damaged {
        object: Option<String>,
        evidence: String,
    },
    /// The library fails, for a reason that does not show whose fault it is.
    Refused {
        object: Option<String>,
        reason: String,
    },
}

/// What people bring in place of HDF5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Foreign {
    NetcdfClassic,
    Netcdf64BitOffset,
    NetcdfCdf5,
    Hdf4,
    GitLfsPointer,
    OldMatFile,
    Gzip,
    Trace,
    WebPage,
}

const MAGIC: [(&[u8], Foreign); 12] = [
    (b"CDF\x01", Foreign::NetcdfClassic),
    (b"CDF\x02", Foreign::Netcdf64BitOffset),
    (b"CDF\x05", Foreign::NetcdfCdf5),
    (b"\x0e\x03\x13\x01", Foreign::Hdf4),
    (b"version https://git-lfs", Foreign::GitLfsPointer),
    (b"MATLAB 5", Foreign::OldMatFile),
    (b"\x1f\x8b", Foreign::Gzip),
    (b"h5gauge trace", Foreign::Trace),
    (b"<!DOCTYPE", Foreign::WebPage),
    (b"<!doctype", Foreign::WebPage),
    (b"<html", Foreign::WebPage),
    (b"<?xml", Foreign::WebPage),
];

impl Unreadable {
    /// What the file's first bytes and its length show to be wrong, if anything.
    pub fn on_its_face(file: &dyn ReadAt) -> Option<Self> {
        let bytes = file.length();
        if Superblock::find(file).is_none() {
            let start = file.bytes_at(0, bytes.min(32) as usize).unwrap_or_default();
            return Some(match MAGIC.iter().find(|(magic, _)| start.starts_with(magic)) {
                Some((_, foreign)) => Self::Foreign(*foreign),
                None if bytes == 0 => Self::Empty,
                None if SIGNATURE.starts_with(&start) => Self::Truncated { bytes, claimed: None },
                None => Self::NoSignature,
            });
        }
        let superblock = Superblock::read(file)?;
        let driver = superblock.driver.filter(|name| name.iter().all(u8::is_ascii_graphic))?;
        Some(Self::Spread { driver: String::from_utf8_lossy(&driver).into() })
    }

    /// What is wrong, as a clause, and what to do, as a sentence without its stop.
    pub fn cause_and_remedy(&self) -> (String, &'static str) {
        let at = |object: &Option<String>| {
            object.as_ref().map(|path| format!(" at {}", printable(path))).unwrap_or_default()
        };
        match self {
            Self::CannotOpen(why) => (format!("cannot open it: {why}"), "Name a readable file"),
            Self::Empty => {
                ("it is empty (0 bytes)".into(), "Check the program that wrote or copied it")
            }
            Self::Foreign(foreign) => {
                let (what, remedy) = foreign.explanation();
                (format!("it is {what}"), remedy)
            }
            Self::NoSignature => (
                "it is not an HDF5 file: it has no HDF5 signature".into(),
                "If it is a later member of a family, or the raw half of a split file, its data can be read only with the rest",
            ),
            Self::Truncated { bytes, claimed } => {
                let claim = claimed.map(|it| format!(", and its header says {}", count(it)));
                let (bytes, claim) = (count(*bytes), claim.unwrap_or_default());
                (
                    format!("it is truncated: it has {bytes} bytes{claim}"),
                    "Copy or download it again",
                )
            }
            Self::Spread { driver } => {
                let (what, remedy) = of_driver(driver);
                (format!("it is {what}, and h5gauge reads single files"), remedy)
            }
            Self::Written(writer) => {
                (format!("it cannot be read as it stands: {}", writer.state()), writer.remedy())
            }
            Self::Damaged { object, evidence } => (
                format!("it is damaged{}: {}", at(object), printable(evidence)),
                "Keep it, since other parts may still be readable, and look for a sound copy",
            ),
            Self::Refused { object, reason } => (
                format!("h5gauge cannot read it{}: {}", at(object), printable(reason)),
                "That alone does not show a fault in the file: try the program that wrote it",
            ),
        }
    }
}

fn of_driver(driver: &str) -> (String, &'static str) {
    match driver {
        "NCSAfami" => (
            "the first member of a family of files".into(),
            "Keep the members together, and join a copy with `h5repart -family_to_single`",
        ),
        "NCSAmult" => (
            "one part of a split or multi file".into(),
            "Keep the parts together, and open them with the driver that wrote them",
        ),
        other => (
            format!("one of several files that the driver {other} wrote"),
            "Open it with that driver",
        ),
    }
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (cause, remedy) = self.cause_and_remedy();
        write!(out, "{cause}. {remedy}")
    }
}

impl std::error::Error for Unreadable {}

impl Foreign {
    pub(crate) fn is_netcdf(self) -> bool {
        matches!(self, Self::NetcdfClassic | Self::Netcdf64BitOffset | Self::NetcdfCdf5)
    }

    /// What it is, and what to do.
    fn explanation(self) -> (&'static str, &'static str) {
        const NCCOPY: &str = "Convert it with `nccopy -k nc4`";
        match self {
            Self::NetcdfClassic => ("netCDF-3 (classic), which is not HDF5", NCCOPY),
            Self::Netcdf64BitOffset => ("netCDF-3 (64-bit offset), which is not HDF5", NCCOPY),
            Self::NetcdfCdf5 => ("netCDF-3 (CDF-5), which is not HDF5", NCCOPY),
            Self::Hdf4 => ("HDF4, which is not HDF5", "Convert it with `h4toh5`"),
            Self::GitLfsPointer => {
                ("a Git LFS pointer, not the data", "Fetch that with `git lfs pull`")
            }
            Self::OldMatFile => {
                ("a MAT-file older than v7.3, which is not HDF5", "Save it with `-v7.3`")
            }
            Self::WebPage => (
                "HTML or XML, not HDF5",
                "Read it for a server's complaint, and download the file again",
            ),
            Self::Gzip => ("gzip-compressed, not HDF5", "Unpack it first"),
            Self::Trace => (
                "a recorded trace, not HDF5",
                "Give it to `h5gauge advise --trace`, or to `h5gauge reads --trace`",
            ),
        }
    }
}
