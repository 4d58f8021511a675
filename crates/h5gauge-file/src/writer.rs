//! Signs that a file is being written, or was when its writer died.

use h5gauge_model::text::printable;
use serde::{Deserialize, Serialize};

use crate::Superblock;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writer {
    /// A program has the file open for writing. `process` is known if it runs on this machine.
    Live { swmr: bool, process: Option<Process> },
    /// The file is marked as open for writing, and no writer can be seen.
    Unclosed { swmr: bool },
}

impl Writer {
    /// `locked` says that another program holds HDF5's lock for writing.
    pub fn of(superblock: &Superblock, locked: bool, process: Option<Process>) -> Option<Self> {
        let swmr = superblock.marked_for_swmr;
        if locked || process.is_some() {
            Some(Self::Live { swmr, process })
        } else {
            (superblock.marked_for_writing || swmr).then_some(Self::Unclosed { swmr })
        }
    }

    /// Whether a reader that asks for SWMR can open the file.
    pub fn allows_swmr_readers(&self) -> bool {
        matches!(self, Self::Live { swmr: true, .. } | Self::Unclosed { swmr: true })
    }

    /// What is going on, as a clause.
    pub fn state(&self) -> String {
        match self {
            Self::Live { swmr, process } => {
                let who = process.as_ref().map_or("another program".into(), |process| {
                    format!("{} (process {})", printable(&process.name), process.id)
                });
                let mode = if *swmr { " in SWMR mode" } else { "" };
                format!("{who} has it open for writing{mode}")
            }
            Self::Unclosed { swmr } => format!(
                "it is still marked as open for writing{}, and no writer can be seen: that program crashed, or runs on another machine or as another user",
                if *swmr { " in SWMR mode" } else { "" }
            ),
        }
    }

    /// What to do about it.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Live { .. } => {
                "Leave the file as it is, and try again when the writer has closed it"
            }
            Self::Unclosed { swmr: false } => {
                "Once no program is writing it, clear the mark on a copy with `h5clear -s`"
            }
            Self::Unclosed { swmr: true } => {
                "Once no program is writing it, clear the mark on a copy with `h5clear -s --increment=0`"
            }
        }
    }

    /// For a report that could be made all the same.
    pub fn warning(&self) -> String {
        let effect = match self {
            Self::Live { swmr: true, .. } => {
                return format!(
                    "{}. It was read as a SWMR reader reads it, and may have grown since. Other readers refuse it until it is closed",
                    self.state()
                );
            }
            Self::Live { swmr: false, .. } => {
                "Readers refuse it meanwhile, and this report covers only what has been flushed"
            }
            Self::Unclosed { swmr: true } => {
                "It was read as a SWMR reader reads it; every other reader refuses it"
            }
            Self::Unclosed { swmr: false } => "Every reader refuses it",
        };
        format!("{}. {effect}. {}", self.state(), self.remedy())
    }
}
