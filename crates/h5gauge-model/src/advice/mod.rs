//! What to change. Read counts are monotone in neither bytes nor slots, so every candidate is simulated.

mod blocks;
mod lists;
mod pricing;
mod reorder;
mod rewrite;
mod settings;
mod shapes;
mod slots;
mod survey;
mod usual;

#[doc(hidden)]
pub use blocks::{Blocks, is_shuffled};
#[doc(hidden)]
pub use lists::SHORT_LIST;
#[doc(hidden)]
pub use pricing::{KeptOpen, Pricing};
pub use reorder::{BlockLoop, block_loop, block_loop_after};
#[doc(hidden)]
pub use rewrite::{Choice, Compression, GROWTH, Rewrite, choose_shape};
pub use settings::{Action, CacheAdvice, CurvePoint, Recommended, SEARCH_PASSES, advise_cache};
pub use shapes::{PatternCost, RankedShape, ShapeQuestion, ShapeRanking, cost_model, rank_shapes};
#[doc(hidden)]
pub use survey::{Surveyed, survey};
pub use survey::{Trap, find_traps};
#[doc(hidden)]
pub use usual::Slowdown;
pub(crate) use usual::UsualReads;
