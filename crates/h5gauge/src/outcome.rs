//! Exit statuses.

/// How a command ended, short of an error that stopped it. The worse of two outcomes is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Done = 0,
    CheckFailed = 1,
    BadInput = 2,
}

impl Outcome {
    pub(crate) fn of_check(passed: bool) -> Self {
        if passed { Self::Done } else { Self::CheckFailed }
    }
}
