//! The works that a study cites, and how to cite the study.

mod bibliography;
mod declared;
mod own;
mod tex;
mod work;

pub(crate) use bibliography::{Bibliography, REFERENCES};
pub(crate) use declared::DeclaredCitation;
pub(crate) use own::{OwnCitation, revision};
pub(crate) use work::{Author, Citation};
