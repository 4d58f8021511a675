//! What to change. Read counts are monotone in neither bytes nor slots, so every candidate is simulated.

mod reorder;
mod settings;
mod shapes;
mod slots;
mod survey;

pub use reorder::{BlockLoop, block_loop, block_loop_after};
pub use settings::{Action, CacheAdvice, CurvePoint, Recommended, SEARCH_PASSES, advise_cache};
pub use shapes::{PatternCost, RankedShape, ShapeQuestion, ShapeRanking, cost_model, rank_shapes};
pub use survey::{Trap, find_traps};
