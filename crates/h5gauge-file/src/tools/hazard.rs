//! What other programs have been seen to do to files.

use h5gauge_model::text::{bytes, printable};
use serde::{Deserialize, Serialize};

/// Why a command is withheld. Each `String` is the path of the first object that has the hazard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hazard {
    NoFile,
    AtUrl,
    Undescribed,
    OpenForWriting,
    UserBlock,
    SharedMessages,
    Filter {
        object: String,
        filter: String,
    },
    References(String),
    DataElsewhere(String),
    HeapFill(String),
    LargeAttribute(String),
    Comment(String),
    TypeWithAttributes(String),
    NewerFormat(String),
    UnusualType(String),
    UnusualLink(String),
    MostlyUnstored {
        nominal_bytes: u64,
    },
    SeveralNames(String),
    Small(String),
    Unnameable(String),
    RenamedVariable(String),
    NetcdfMayNotOpen(String),
    NccopyAltersFiles,
    /// Why `h5gauge repack` would refuse, as a clause.
    Unchangeable(String),
}

impl std::fmt::Display for Hazard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let reason = match self {
            Self::NoFile => {
                "there is no file at hand on which to check that it would be safe".into()
            }
            Self::AtUrl => "it needs a local file, so download this one first".into(),
            Self::Undescribed => "part of the file cannot be read, and might be lost".into(),
            Self::OpenForWriting => "the file is open for writing, or marked as such".into(),
            Self::UserBlock => "it can fail on a file with a user block".into(),
            Self::SharedMessages => "it can spoil a file that shares its header messages".into(),
            Self::Filter { object, filter } => format!(
                "{object} uses {filter}, and it can drop or alter a dataset with such a filter and still exit with 0"
            ),
            Self::References(at) => format!("{at} holds references, which it can break"),
            Self::DataElsewhere(at) => {
                format!("{at} keeps its data in other files, which it would copy in or write to")
            }
            Self::HeapFill(at) => {
                format!("{at} has a variable-length fill value, which it can spoil")
            }
            Self::LargeAttribute(at) => format!("{at} has an attribute too large for it to copy"),
            Self::Comment(at) => format!("{at} has a comment, which it drops"),
            Self::TypeWithAttributes(at) => format!("it can alter the attributes of the type {at}"),
            Self::NewerFormat(at) => {
                format!("{at} is in a format that releases before 2.0 cannot read")
            }
            Self::UnusualType(at) => format!("{at} has a type that it is not known to keep"),
            Self::UnusualLink(at) => {
                format!("{at} is a kind of link that it is not known to follow or keep")
            }
            Self::MostlyUnstored { nominal_bytes } => format!(
                "the datasets span {}, far more than is stored, and it would write all of that",
                bytes(*nominal_bytes)
            ),
            Self::SeveralNames(at) => {
                format!("{at} has several names, and it heeds only one of them")
            }
            Self::Small(at) => format!("it leaves a dataset as small as {at} as it is"),
            Self::Unnameable(at) => format!("it cannot be given the name {at}"),
            Self::RenamedVariable(at) => format!(
                "{at} shares its name with a dimension, and reads as zeros once its cache is set"
            ),
            Self::NetcdfMayNotOpen(at) => format!("netCDF may fail on this file, for {at}"),
            Self::Unchangeable(reason) => reason.clone(),
            Self::NccopyAltersFiles => {
                "it changes fill values and the order of the variables".into()
            }
        };
        out.write_str(&printable(&reason))
    }
}
