//! A question in, a typed answer out. Whatever opens a file is asked through a [`worker`].
#![doc(hidden)]
#![forbid(unsafe_code)]

mod advice;
mod answer;
mod attributes;
mod case;
pub mod check;
pub mod files;
pub mod filters;
mod inspection;
mod question;
mod reads;
pub mod repack;
pub mod settings;
mod snippets;
pub mod study;
mod survey;
pub mod worker;

pub use advice::AdviceOptions;
pub use answer::{AdviceReport, Answers, ReadsReport, Setup};
pub use attributes::Attributes;
pub use question::{Question, Subject, Weighted};
pub use snippets::Snippets;
pub use survey::{DatasetTrap, Survey};
