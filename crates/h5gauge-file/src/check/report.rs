//! The check of one file.

use std::cmp::Reverse;

use h5gauge_model::Evidence;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::Policy;
use crate::Fetched;
use crate::observed::Outcome;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub file: String,
    pub file_bytes: u64,
    pub convention: Option<String>,
    /// Of the verdicts: they follow rules drawn from other files, and no reader opened this one.
    pub evidence: Evidence,
    pub readers: IndexMap<String, Verdict>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// What was not looked at, or cannot be judged.
    pub skipped: Vec<String>,
    /// With `--deep`.
    pub chunks_decoded: Option<u64>,
    /// For a URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetched: Option<Fetched>,
}

/// On a whole file, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Ok,
    Unknown,
    /// The reader opens the file, and loses something in it.
    Partial,
    Fails,
}

/// Worst first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub finding: String,
    pub severity: Severity,
    /// `None` if it is about the whole file.
    pub object: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    /// Those that it troubles.
    pub readers: Vec<String>,
    /// The bytes at stake.
    pub bytes: Option<u64>,
    pub message: String,
    /// A line of words. Any later lines are to be pasted.
    pub remedy: String,
    /// The worst that it does to one of its readers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// Of a trap: the cost over the least that it could be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowdown: Option<f64>,
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Whole => Self::Ok,
            Outcome::Unknown => Self::Unknown,
            Outcome::Refused | Outcome::Crashed => Self::Fails,
            _ => Self::Partial,
        }
    }
}

impl Finding {
    /// About the whole file, and no reader in particular.
    pub fn new(finding: &str, severity: Severity, message: String, remedy: String) -> Self {
        Self {
            finding: finding.into(),
            severity,
            object: None,
            attribute: None,
            readers: Vec::new(),
            bytes: None,
            message,
            remedy,
            outcome: None,
            slowdown: None,
        }
    }

    /// The remedy's words, and what to paste.
    pub fn advice(&self) -> (&str, Option<&str>) {
        self.remedy.split_once('\n').map_or((&self.remedy, None), |(words, it)| (words, Some(it)))
    }

    /// `object`, or `object@attribute`.
    pub fn place(&self) -> Option<String> {
        let object = self.object.as_ref()?;
        Some(self.attribute.as_ref().map_or(object.clone(), |name| format!("{object}@{name}")))
    }

    /// About what following the remedy would take off the file's size.
    fn recoverable_bytes(&self) -> u64 {
        let is_waste = matches!(
            &*self.finding,
            "dead-space"
                | "page-padding"
                | "padding"
                | "tiny-chunks"
                | "many-objects"
                | "compressible"
        );
        self.bytes.filter(|_| is_waste).unwrap_or(0)
    }
}

impl Report {
    /// Drops the findings that the policy ignores, and puts the worst first. Verdicts stay as they are.
    pub fn settle(&mut self, policy: &Policy) {
        let is_slight = |it: &Finding| {
            it.slowdown.is_some_and(|times| times < policy.least_slowdown)
                || it.outcome.is_none() && it.bytes.is_some_and(|bytes| bytes < policy.least_bytes)
        };
        self.findings.retain(|it| !policy.ignores(&it.finding) && !is_slight(it));
        self.findings.sort_by_key(|it| {
            let harm = it.outcome.map(|outcome| (Verdict::from(outcome), it.readers.len()));
            // Space comes before the traps, which no one may ever meet, only if it is much of the file.
            let is_large = it.bytes > Some(self.file_bytes / 4);
            (
                it.severity,
                Reverse((harm, is_large, it.slowdown.map(|times| times as u64), it.bytes)),
            )
        });
    }

    /// `None` if nothing was found.
    pub fn severity(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).min()
    }

    pub fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|finding| finding.severity == severity).count() as u64
    }

    /// An upper bound.
    pub fn recoverable_bytes(&self) -> u64 {
        let each = self.findings.iter().map(Finding::recoverable_bytes);
        each.fold(0, u64::saturating_add).min(self.file_bytes)
    }

    /// Findings that differ only in their objects and their figures, worst first.
    pub fn alike(&self) -> Vec<Vec<&Finding>> {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for it in &self.findings {
            groups.entry((&it.finding, it.severity, it.advice().0)).or_default().push(it);
        }
        groups.into_values().collect()
    }
}
