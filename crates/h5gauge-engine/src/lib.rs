//! A question in, a typed answer out. Whatever opens a file is asked through a [`worker`].
#![doc(hidden)]
#![forbid(unsafe_code)]

mod advice;
mod answer;
mod attributes;
mod case;
pub mod check;
mod counting;
pub mod files;
pub mod filters;
mod fix;
mod inspection;
mod language;
mod program;
mod question;
mod reads;
pub mod remote;
pub mod repack;
pub mod settings;
mod snippets;
pub mod study;
mod survey;
mod tariff;
pub mod worker;
pub mod writes;

pub use advice::AdviceOptions;
pub use answer::{AdviceReport, Answers, ReadsReport, Setup};
pub use attributes::Attributes;
pub use fix::{Change, Fix};
pub use language::Language;
pub use program::Program;
pub use question::{Question, Subject, Weighted};
pub use snippets::Snippets;
pub use survey::{DatasetTrap, Survey};
