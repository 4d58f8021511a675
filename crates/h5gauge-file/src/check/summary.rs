//! The checks of many files, added up in bounded memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;

use super::{Report, Severity, Verdict};
use crate::Fetched;
use crate::observed::KNOWN_READERS;

#[derive(Default)]
pub struct Summary {
    pub files: u64,
    /// Paths that gave an error in place of a report.
    pub unreported: u64,
    pub bytes: u64,
    /// An upper bound.
    pub recoverable_bytes: u64,
    pub with_errors: u64,
    pub with_only_warnings: u64,
    /// Files of which some part was not looked at, or could not be judged.
    pub with_skipped: u64,
    /// Files whose chunks were all tried, as `--deep` does.
    pub decoded: u64,
    /// For the files that were URLs.
    pub fetched: Option<Fetched>,
    readers: IndexMap<String, [u64; 4]>,
    findings: BTreeMap<(Severity, String), Tally>,
    /// Worst first.
    pub worst: Vec<Standing>,
}

/// How often one finding was made.
#[derive(Default)]
pub struct Tally {
    pub files: u64,
    pub count: u64,
    pub bytes: Option<u64>,
}

pub struct Standing {
    pub file: String,
    pub first_finding: String,
    pub errors: u64,
    pub warnings: u64,
    pub recoverable_bytes: u64,
    /// The worst that an error does to a reader.
    harm: Option<Verdict>,
}

impl Summary {
    const WORST: usize = 20;

    pub fn add(&mut self, report: &Report) {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(report.file_bytes);
        self.recoverable_bytes = self.recoverable_bytes.saturating_add(report.recoverable_bytes());
        self.with_errors += u64::from(report.severity() == Some(Severity::Error));
        self.with_only_warnings += u64::from(report.severity() == Some(Severity::Warning));
        self.with_skipped += u64::from(!report.skipped.is_empty());
        self.decoded += u64::from(report.chunks_decoded.is_some());
        report.fetched.inspect(|it| *self.fetched.get_or_insert_default() += *it);
        for (reader, verdict) in &report.readers {
            self.readers.entry(reader.clone()).or_default()[*verdict as usize] += 1;
        }
        let mut counted = HashSet::new();
        for finding in &report.findings {
            let tally =
                self.findings.entry((finding.severity, finding.finding.clone())).or_default();
            tally.count += 1;
            tally.files += u64::from(counted.insert((finding.severity, &finding.finding)));
            if let Some(bytes) = finding.bytes {
                tally.bytes = Some(bytes.saturating_add(tally.bytes.unwrap_or(0)));
            }
        }
        if let Some(first) = report.findings.first() {
            self.rank(report, first.finding.clone());
        }
    }

    fn rank(&mut self, report: &Report, first_finding: String) {
        let errors = report.findings.iter().filter(|it| it.severity == Severity::Error);
        self.worst.push(Standing {
            file: report.file.clone(),
            first_finding,
            errors: report.count(Severity::Error),
            warnings: report.count(Severity::Warning),
            recoverable_bytes: report.recoverable_bytes(),
            harm: errors.map(|it| it.outcome.map_or(Verdict::Unknown, Verdict::from)).max(),
        });
        // The name settles ties, so that the order in which lines were joined changes nothing.
        let weight =
            |it: &Standing| Reverse((it.harm, it.errors, it.recoverable_bytes, it.warnings));
        self.worst.sort_by(|a, b| (weight(a), &a.file).cmp(&(weight(b), &b.file)));
        self.worst.truncate(Self::WORST);
    }

    /// For each reader, how many files have each [`Verdict`].
    pub fn readers(&self) -> Vec<(&str, [u64; 4])> {
        let mut readers: Vec<_> = self.readers.iter().map(|it| (it.0.as_str(), *it.1)).collect();
        readers.sort_by_key(|it| KNOWN_READERS.iter().position(|known| *known == it.0));
        readers
    }

    /// Errors first, and then those in the most files.
    pub fn findings(&self) -> Vec<(Severity, &str, &Tally)> {
        let each =
            self.findings.iter().map(|((severity, name), it)| (*severity, name.as_str(), it));
        let mut findings: Vec<_> = each.collect();
        findings.sort_by_key(|(severity, _, tally)| (*severity, Reverse(tally.files)));
        findings
    }
}
