//! The traps in a file.

use h5gauge_engine::Survey;
use h5gauge_model::advice::Trap;
use h5gauge_model::quote::{quoted, shell_path};
use h5gauge_model::text::{self, count, counted, rounded};
use h5gauge_model::{CacheOverrides, Evidence, Reader};
use h5gauge_report::charts::{self, Bar};
use h5gauge_report::{Block, Document};
use serde_json::{Value, json};

use super::{merged, more, room, warnings};
use crate::flags::Reporting;
use crate::output::Report;

impl Report for Survey {
    fn document(&self, reporting: &Reporting) -> Document {
        let CacheOverrides { nslots, nbytes, w0 } = self.overrides;
        let flags = [
            nslots.map(|n| format!(" --nslots {n}")),
            nbytes.map(|n| format!(" --nbytes {n}")),
            w0.map(|n| format!(" --w0 {n}")),
        ];
        let flags: String = flags.into_iter().flatten().collect();
        let checked = counted(self.datasets_checked, "chunked dataset");
        let lead = match (self.datasets_checked, self.traps.len()) {
            (0, _) if self.datasets_skipped > 0 || !self.warnings.is_empty() => {
                "No chunked dataset was checked.".into()
            }
            (0, _) => {
                "No traps: this file holds no chunks to check, and only chunks are cached.".into()
            }
            (_, 0) if self.datasets_skipped > 0 || !self.warnings.is_empty() => {
                format!("No traps were found in {checked}, but see what was left out or warned of.")
            }
            (_, 0) => format!("No traps in {checked}: the usual patterns suit the cache."),
            (_, traps) => format!("{} in {checked}, worst first.", counted(traps as u64, "trap")),
        };
        // A netCDF file is most likely read by netCDF, so the traps that it meets come first.
        let preferred = |trap: &Trap| match self.is_netcdf {
            true => trap.readers.iter().rfind(|reader| reader.is_netcdf()).copied(),
            false => trap.readers.first().copied(),
        };
        let mut shown: Vec<_> = self.traps.iter().collect();
        shown.sort_by_key(|found| preferred(&found.trap).is_none());
        shown.truncate(room(reporting, 4));
        let spares_netcdf = self.readers.iter().any(|reader| reader.is_netcdf())
            && shown.first().is_some_and(|worst| preferred(&worst.trap).is_none());
        let mut blocks = vec![Block::Lead(lead)];
        blocks.extend(warnings(&self.warnings, reporting));
        let bars = shown.iter().take(12).map(|it| Bar {
            label: format!("{} by {}", it.dataset, it.trap.pattern),
            values: vec![it.trap.slowdown],
            figure: rounded(it.trap.slowdown),
        });
        blocks.extend((!shown.is_empty()).then(|| {
            Block::Chart(charts::bars(
                "Cost over the least possible",
                &[],
                &bars.collect::<Vec<_>>(),
                false,
            ))
        }));
        for (nth, found) in shown.iter().enumerate() {
            let trap = &found.trap;
            let readers = if trap.readers == Reader::KNOWN {
                "every reader".into()
            } else {
                text::joined(trap.readers.iter().map(|reader| reader.name()), ", ")
            };
            let causes = text::joined(trap.causes.iter().map(|cause| cause.name()), ", ");
            let line = format!(
                "With {readers}: {} where {} would do ({causes}).",
                counted(trap.raw_reads, "read"),
                count(trap.fewest_reads)
            );
            let title = format!(
                "{} by {} is {} times dearer than it need be",
                found.dataset,
                trap.pattern,
                rounded(trap.slowdown)
            );
            let reader = preferred(trap).unwrap_or(trap.readers[0]);
            let command = format!(
                "h5gauge advise {} {} --pattern {} --reader {}{flags}",
                shell_path(&self.file),
                quoted(&found.dataset),
                trap.pattern,
                reader.name()
            );
            blocks.push(Block::Finding {
                title,
                lines: vec![line],
                code: ((nth == 0 && !spares_netcdf) || reporting.all).then_some(command),
            });
        }
        blocks.extend(spares_netcdf.then(|| {
            Block::Note("netCDF's own readers meet none of these. For the others, --all gives the commands.".into())
        }));
        blocks.extend(more(self.traps.len(), shown.len(), "trap"));
        let skipped = (self.datasets_skipped > 0).then(|| {
            format!(
                " Left out: {} of variable-length type.",
                counted(self.datasets_skipped, "dataset")
            )
        });
        let readers = if let [only] = self.readers[..] { only.name() } else { "each reader" };
        let how =
            if self.evidence == Evidence::Extrapolated { "Extrapolated" } else { "Predicted" };
        let cache = if flags.is_empty() { "'s defaults".into() } else { format!(", with{flags}") };
        blocks.push(Block::Note(format!(
            "{how} for rows, columns, frames and time series under {readers}{cache}. Other files, such as a virtual dataset's sources, are not checked.{}",
            skipped.unwrap_or_default()
        )));
        Document { title: self.file.clone(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        self.traps
            .iter()
            .map(|trap| {
                merged(json!(trap), json!({ "file": self.file, "evidence": self.evidence }))
            })
            .collect()
    }

    fn columns(&self) -> Vec<&str> {
        "file dataset pattern readers causes selectionsTried selections rawReads fewestReads slowdown evidence".split(' ').collect()
    }
}
