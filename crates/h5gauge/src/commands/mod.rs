//! One file for each command, or for each family of them.

pub(crate) mod advise;
pub(crate) mod attrs;
pub(crate) mod check;
pub(crate) mod reads;
pub(crate) mod record;
pub(crate) mod remote;
pub(crate) mod repack;
pub(crate) mod site;
pub(crate) mod storage;
pub(crate) mod writes;
