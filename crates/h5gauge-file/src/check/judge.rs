//! Turns what was examined into verdicts and findings.

use h5gauge_model::Evidence;
use h5gauge_model::text::{self, counted, sentence};
use indexmap::IndexMap;

use super::policy::Audience;
use super::suspect::{Suspect, effects, reader_names};
use super::{
    Corrupt, Decoded, Examined, Finding, Policy, Report, Severity, Verdict, attributes, cloud,
    cmip7, filters, format, links, other_files, scales, types,
};
use crate::observed::{KNOWN_READERS, Outcome, Outcomes};
use crate::storage::{self, FindingKind};
use crate::{Convention, Fetching, Foreign, Unreadable};

impl Report {
    /// All but the traps, which the model finds, and the corrupt chunks.
    pub fn of(file: &Examined, policy: &Policy) -> Self {
        let conventions = Convention::all_of(&file.description);
        let audience = policy.audience(&conventions);
        let mut report = Self::blank(file.storage.file.clone(), file.storage.file_bytes, &audience);
        report.convention = conventions.first().map(ToString::to_string);

        let objects = file.description.by_address();
        let stored = file.datasets().map(|it| (it.0.address, it.2)).collect();
        let (of_attributes, warnings) = attributes::judge(&file.description, &audience.readers);
        let suspects = [
            format::suspects(&file.description, file.rewrites.command.as_ref().ok()),
            filters::suspects(file),
            links::suspects(file, &objects),
            types::suspects(&file.description, &objects, &stored),
            scales::suspects(&file.description),
            of_attributes,
            other_files::suspects(file, &audience.readers),
        ];
        report.try_all(suspects.into_iter().flatten(), &audience);
        report.findings.extend(warnings);
        // Packing for CMIP7 leaves room for metadata, pages leave some too, and dropping it would undo them.
        let is_spare_room = |it: &&storage::Finding| match it.finding {
            FindingKind::DeadSpace => policy.cmip7,
            FindingKind::PagePadding => policy.cloud && it.bytes < file.storage.file_bytes / 4,
            _ => false,
        };
        report
            .findings
            .extend(file.storage.findings.iter().filter(|it| !is_spare_room(it)).map(of_storage));
        report.findings.extend(file.packing.into_iter().flat_map(|it| cmip7::findings(file, it)));
        if policy.cloud {
            report.findings.extend(cloud::findings(file, file.listing));
        }
        report
    }

    pub fn unreadable(file: String, bytes: u64, why: &Unreadable, policy: &Policy) -> Self {
        let is_netcdf_3 = matches!(why, Unreadable::Foreign(it) if it.is_netcdf());
        let audience = policy.audience(&Vec::from_iter(is_netcdf_3.then_some(Convention::Netcdf)));
        let mut report = Self::blank(file, bytes, &audience);
        if let Unreadable::Written(writer) = why {
            report.try_all([format::of_writer(writer)], &audience);
            report.skipped.push("Nothing in it could be read.".into());
            return report;
        }
        let losses = report.suffer(outcomes_of_unreadable(why));
        let (cause, remedy) = why.cause_and_remedy();
        let cause =
            if let Unreadable::CannotOpen(_) = why { format!("h5gauge {cause}") } else { cause };
        let may_be_sound = is_netcdf_3 && losses.is_empty() && !policy.cmip7;
        let severity = if may_be_sound { Severity::Warning } else { Severity::Error };
        report.findings.push(Finding {
            readers: losses.iter().map(|it| it.0.into()).collect(),
            outcome: losses.iter().map(|it| it.1).max(),
            ..Finding::new("unreadable", severity, sentence(&cause), sentence(remedy))
        });
        report
    }

    /// For a file on which the worker was lost, as `words` tell.
    pub fn unfinished(file: String, bytes: u64, words: &str, policy: &Policy) -> Self {
        let mut report = Self::blank(file, bytes, &policy.audience(&[]));
        report.add_failure("It could not be read", words);
        report
    }

    /// Adds what `--deep` found.
    pub fn add_decoded(&mut self, decoded: Decoded) {
        self.chunks_decoded = Some(decoded.chunks);
        if !decoded.undecodable.is_empty() {
            self.suffer(Outcomes::UNKNOWN);
        }
        self.skipped.extend(decoded.undecodable.iter().map(|(dataset, filter)| {
            format!("The chunks of {dataset} were not decoded, since h5gauge lacks {filter}.")
        }));
        for corrupt in decoded.corrupt {
            let losses = self.suffer(Outcomes::of("corrupt chunk"));
            let remedy = "The other chunks can still be read. Restore the file from a sound copy.";
            let message = of_corrupt(&corrupt);
            self.findings.push(Finding {
                object: Some(corrupt.dataset),
                readers: losses.iter().map(|it| it.0.into()).collect(),
                bytes: Some(corrupt.stored_bytes),
                outcome: Some(Outcome::Error),
                ..Finding::new("corrupt-chunk", Severity::Error, message, remedy.into())
            });
        }
    }

    /// For a URL. With `deep`, what was asked for has not been done, so no reader is cleared.
    pub fn add_fetching(&mut self, Fetching { fetched, mut skipped }: Fetching, deep: bool) {
        if deep {
            self.suffer(Outcomes::UNKNOWN);
            skipped.insert(
                0,
                "--deep was skipped, since it would fetch every chunk: download the file for that."
                    .into(),
            );
        }
        self.skipped.splice(..0, skipped);
        self.fetched = Some(fetched);
    }

    /// Notes that the check was cut short, which leaves every reader in doubt.
    pub fn add_failure(&mut self, what: &str, words: &str) {
        self.suffer(Outcomes::UNKNOWN);
        let remedy = "Try the program that wrote the file, and compare it with a sound copy.";
        let message = format!("{what}: {words}.");
        self.findings.push(Finding::new("unreadable", Severity::Error, message, remedy.into()));
    }

    fn blank(file: String, file_bytes: u64, audience: &Audience) -> Self {
        Self {
            file,
            file_bytes,
            convention: None,
            evidence: Evidence::Predicted,
            readers: audience.readers.iter().map(|it| (it.to_string(), Verdict::Ok)).collect(),
            findings: Vec::new(),
            skipped: Vec::new(),
            chunks_decoded: None,
            fetched: None,
        }
    }

    /// Lowers the verdicts, and gives the readers that lose something.
    fn suffer(&mut self, outcomes: Outcomes) -> Vec<(&'static str, Outcome)> {
        let mut losses = Vec::new();
        for (reader, outcome) in KNOWN_READERS.into_iter().zip(outcomes.0) {
            if let Some(verdict) = self.readers.get_mut(reader) {
                *verdict = Verdict::from(outcome).max(*verdict);
                losses.extend((outcome > Outcome::Unknown).then_some((reader, outcome)));
            }
        }
        losses
    }

    fn try_all(&mut self, suspects: impl IntoIterator<Item = Suspect>, audience: &Audience) {
        let mut doubts: IndexMap<_, (String, u64)> = IndexMap::new();
        for suspect in suspects {
            let judged = KNOWN_READERS.into_iter().zip(suspect.outcomes.0);
            let unknown = judged.filter(|it| it.1 == Outcome::Unknown).map(|it| it.0);
            let unknown: Vec<_> = unknown.filter(|it| audience.readers.contains(it)).collect();
            let finding = self.convict(&suspect, audience);
            if !unknown.is_empty() {
                let first = || (finding.place().unwrap_or_default(), 0);
                doubts.entry((suspect.what, unknown)).or_insert_with(first).1 += 1;
            }
            self.findings.extend(finding.outcome.is_some().then_some(finding));
        }
        self.skipped.extend(doubts.into_iter().map(|((what, readers), (first, count))| {
            let others = if count > 1 {
                format!(" and {} more", text::count(count - 1))
            } else {
                String::new()
            };
            let (initial, rest) = what.trim_end_matches(',').split_at(1);
            let (readers, initial) = (reader_names(&readers), initial.to_lowercase());
            format!("Not judged for {readers} at {first}{others}: {initial}{rest}.")
        }));
    }

    /// The finding has no outcome if no reader loses anything.
    fn convict(&mut self, suspect: &Suspect, audience: &Audience) -> Finding {
        let losses = self.suffer(suspect.outcomes);
        let is_spared = audience.spares_netcdf
            && losses.iter().all(|it| it.0.starts_with("netcdf"))
            || audience.has_pytables && suspect.is_in_pytables;
        Finding {
            finding: suspect.finding.clone(),
            severity: if is_spared { Severity::Warning } else { Severity::Error },
            object: suspect.object.clone(),
            attribute: suspect.attribute.clone(),
            readers: losses.iter().map(|it| it.0.into()).collect(),
            bytes: suspect.bytes,
            message: effects(&suspect.what, &losses),
            remedy: suspect.remedy.clone(),
            outcome: losses.iter().map(|it| it.1).max(),
            slowdown: None,
        }
    }
}

fn outcomes_of_unreadable(why: &Unreadable) -> Outcomes {
    match why {
        Unreadable::Foreign(it) if it.is_netcdf() || *it == Foreign::Hdf4 => {
            // netCDF reads formats that h5gauge does not.
            let not_hdf5 = Outcomes::of("not HDF5").0;
            let is_netcdf = |nth: usize| KNOWN_READERS[nth].starts_with("netcdf");
            Outcomes(std::array::from_fn(|nth| {
                if is_netcdf(nth) { Outcome::Unknown } else { not_hdf5[nth] }
            }))
        }
        Unreadable::Empty | Unreadable::Foreign(_) | Unreadable::NoSignature => {
            Outcomes::of("not HDF5")
        }
        Unreadable::Truncated { .. } => Outcomes::of("truncated"),
        Unreadable::Spread { .. } => Outcomes::of("first of a family"),
        _ => Outcomes::UNKNOWN,
    }
}

fn of_corrupt(corrupt: &Corrupt) -> String {
    let places = text::joined(corrupt.first.iter().map(|it| text::coordinate(it)), ", ");
    let more = if corrupt.count > corrupt.first.len() as u64 { ", and more" } else { "" };
    format!("{} cannot be decoded, at {places}{more}.", counted(corrupt.count, "chunk"))
}

fn of_storage(it: &storage::Finding) -> Finding {
    let remedy = match (it.finding, it.remedy.as_str()) {
        (FindingKind::DeadSpace, "") => "Write the file anew with the program that made it.".into(),
        (FindingKind::DeadSpace, command) => format!("Copy what is live to a new file.\n{command}"),
        (_, words) => words.into(),
    };
    Finding {
        object: it.dataset.clone(),
        bytes: Some(it.bytes),
        ..Finding::new(it.finding.into(), Severity::Warning, it.message.clone(), remedy)
    }
}
