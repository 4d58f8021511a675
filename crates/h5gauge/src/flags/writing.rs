//! The flags that describe what a pattern of writes does besides writing.

use clap::Args;
use h5gauge_engine::writes::WriteHabits;

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub(crate) struct Writing {
    /// Start this axis empty, and grow it to just hold each selection
    #[arg(long, value_name = "AXIS", conflicts_with = "trace")]
    append: Option<usize>,
    /// Flush the file after every so many writes
    #[arg(long, value_name = "N", conflicts_with = "trace", value_parser = clap::value_parser!(u64).range(1..))]
    flush_every: Option<u64>,
    /// Write as the one writer among SWMR readers
    #[arg(long, conflicts_with = "trace")]
    swmr: bool,
}

impl Writing {
    pub(crate) fn habits(&self) -> WriteHabits {
        WriteHabits { append: self.append, flush_every: self.flush_every, swmr: self.swmr }
    }
}
