//! The advice on one dataset.

use h5gauge_engine::{AdviceReport, ReadsReport};
use h5gauge_model::advice::{Action, RankedShape, Recommended};
use h5gauge_model::text::{self, bytes, count, counted, rounded};
use h5gauge_model::{CacheSettings, CauseKind, Evidence};
use h5gauge_report::charts::{self, Axis, Series};
use h5gauge_report::{Block, Document, Grid};
use serde_json::{Value, json};

use super::reads::{OfDataset, array, causes, pictures, setup, title};
use super::{facts, fixes, merged, room};
use crate::flags::Reporting;
use crate::output::Report;

fn code(label: &str, text: &Option<String>) -> Option<Block> {
    text.clone().map(|text| Block::Code { label: label.into(), text })
}

/// What is said when no fix gains a fifth.
fn without_a_fix(current: &ReadsReport) -> String {
    let it = &current.explanation;
    match () {
        _ if it.unchecked.is_some() => format!("No fix was found. {}", it.verdict),
        _ if it.causes.is_empty() => {
            format!("Nothing to gain from the cache, the loop or the chunk shape. {}", it.verdict)
        }
        _ if current.seconds.total() < 1e-3 => {
            format!("Nothing to gain here: the reads take under a millisecond. {}", it.verdict)
        }
        _ => format!("No fix within --max-cache and --max-chunk gains a fifth. {}", it.verdict),
    }
}

fn lead(report: &AdviceReport) -> String {
    match (&report.current, report.fixes.first(), report.shapes.chunk_shapes.first()) {
        (Some(_), Some(best), _) => fixes::headline(best) + ".",
        (Some(current), None, _) => without_a_fix(current),
        (None, fix, Some(best)) => {
            let shape = text::shape(&best.chunk_shape);
            let is_present = report.about.chunk_shape.as_ref() == Some(&best.chunk_shape);
            let needs_chunks =
                report.about.chunk_shape.is_none() && !report.about.filter_names.is_empty();
            match fix.is_some() || is_present || needs_chunks {
                true => format!("The best chunk shape is {shape}."),
                false => format!(
                    "The present layout will do: no chunk shape gains a fifth, not even {shape}."
                ),
            }
        }
        (None, _, None) => "The array is empty or scalar, so it has no chunks to shape.".into(),
    }
}

fn now(current: &ReadsReport) -> Option<Block> {
    let it = &current.explanation;
    let fewest = it.fewest_reads.filter(|fewest| Some(*fewest) < it.raw_reads);
    Some(Block::Text(format!(
        "Now: {}{} ({}), in about {}.",
        counted(it.raw_reads?, "raw read"),
        fewest.map(|fewest| format!(" where {} would do", count(fewest))).unwrap_or_default(),
        it.evidence.name(),
        text::duration(current.seconds.total())
    )))
}

impl Report for AdviceReport {
    fn document(&self, reporting: &Reporting) -> Document {
        let in_full = room(reporting, 0) > 0;
        let mut blocks = vec![Block::Lead(lead(self))];
        match &self.current {
            Some(current) => {
                blocks.extend([setup(current)].into_iter().chain(now(current)));
                blocks.extend(causes(&current.explanation));
            }
            None => blocks.push(facts([("Array", array(&self.about))])),
        }
        blocks.extend(fixes::listed(&self.fixes));
        if self.snippets.repack.is_some() || in_full {
            blocks.extend(lines(
                self,
                "h5repack",
                "To rewrite with h5repack instead",
                &self.snippets.h5repack,
            ));
        }
        if in_full {
            blocks.extend(lines(self, "nccopy", "With nccopy", &self.snippets.nccopy));
            if let Some((current, recommended)) =
                self.current.as_ref().zip(self.recommended.as_ref())
            {
                blocks.extend(cache(self, current, recommended));
                blocks.extend(curve(self, reporting));
                blocks.extend(pictures(&current.explanation));
            }
        }
        if in_full || self.current.is_none() {
            blocks.extend(shapes(self, reporting));
        }
        let of_reads = self.current.iter().flat_map(|current| &current.about.notes);
        let notes =
            self.about.notes.iter().chain(of_reads.filter(|it| !self.about.notes.contains(it)));
        blocks.extend(notes.cloned().map(Block::Note));
        blocks.extend((!in_full && self.current.is_some()).then(|| {
            Block::Note("Times are estimates. --all shows every cache and shape, and --language other code.".into())
        }));
        Document { title: title(&self.about), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let current = self.current.as_ref().map(|current| &current.explanation);
        let own = json!({
            "currentRawReads": current.map(|it| it.raw_reads),
            "currentEvidence": current.map(|it| it.evidence),
            "bestFix": self.fixes.first().map(|fix| json!(fix)["fix"].take()),
            "gain": self.fixes.first().map(|fix| fix.gain),
            "bestChunkShape": self.shapes.chunk_shapes.first().map(|best| &best.chunk_shape),
        });
        vec![merged(merged(json!(self.about), json!(self.recommended)), own)]
    }

    fn columns(&self) -> Vec<&str> {
        Self::csv_columns()
    }
}

impl OfDataset for AdviceReport {
    fn reads(&self) -> Option<&ReadsReport> {
        self.current.as_ref()
    }

    fn notes(&self) -> &[String] {
        &self.about.notes
    }

    fn csv_columns() -> Vec<&'static str> {
        "file dataset reader currentRawReads currentEvidence action rdccNslots rdccNbytes rdccW0 keepOpen rawReads evidence bestChunkShape bestFix gain".split(' ').collect()
    }
}

/// The lines under a key of `snippets`, or why there are none.
fn lines(report: &AdviceReport, key: &str, label: &str, text: &Option<String>) -> Option<Block> {
    let withheld = || {
        report
            .snippets
            .withheld
            .get(key)
            .map(|reason| Block::Note(format!("Nothing is given for {key}, since {reason}.")))
    };
    code(label, text).or_else(withheld)
}

fn cache(report: &AdviceReport, current: &ReadsReport, advised: &Recommended) -> Vec<Block> {
    let now = &current.explanation;
    if advised.action == Action::None {
        let tight = now
            .causes
            .iter()
            .any(|cause| cause.cause.is_about_the_cache() && cause.cause != CauseKind::Reopen);
        let hint = if tight { " A larger --max-cache may help." } else { "" };
        return vec![
            Block::Heading("The cache".into()),
            Block::Text(advised.summary.clone() + hint),
        ];
    }
    let row = |name: &str,
               cache: &CacheSettings,
               reads: Option<u64>,
               fetched: Option<u64>,
               evidence: Evidence| {
        let [reads, fetched] =
            [reads.map(count), fetched.map(bytes)].map(|figure| figure.unwrap_or("-".into()));
        vec![
            name.into(),
            count(cache.nbytes),
            count(cache.nslots),
            cache.w0.to_string(),
            reads,
            fetched,
            evidence.name().into(),
        ]
    };
    let rows = [
        row("now", &now.cache, now.raw_reads, now.raw_bytes, now.evidence),
        row(
            "advised",
            &advised.cache,
            Some(advised.raw_reads),
            advised.raw_bytes,
            advised.evidence,
        ),
    ];
    let mut blocks = vec![
        Block::Heading("The cache".into()),
        Block::Table(Grid::new(
            &["setting", ">bytes", ">slots", ">w0", ">raw reads", ">fetched", "evidence"],
            rows,
        )),
    ];
    let memory = format!(
        "It takes {}, slot table included, in each worker and for each dataset that is open with it.",
        bytes(advised.memory_bytes)
    );
    blocks.extend((advised.memory_bytes > 0).then_some(Block::Text(memory)));
    blocks.extend(report.settings_alone.as_ref().map(|alone| {
            Block::Text(match alone.action {
                Action::None => "While the dataset is reopened for its reads, no setting can help: each close empties the cache.".into(),
                _ => format!("If it is still reopened, settings alone reach {} (predicted), with {}.", counted(alone.raw_reads, "read"), alone.cache),
            })
        }));
    let snippets = &report.snippets;
    blocks.extend(
        [
            code("h5py", &snippets.h5py),
            lines(report, "netcdf4", "netCDF4-python", &snippets.netcdf4),
            lines(report, "xarray", "xarray", &snippets.xarray),
            code("C", &snippets.c),
            lines(report, "rust", "Rust", &snippets.rust),
        ]
        .into_iter()
        .flatten(),
    );
    blocks
}

fn curve(report: &AdviceReport, reporting: &Reporting) -> Vec<Block> {
    let changes: Vec<_> =
        report.curve.chunk_by(|a, b| a.raw_reads == b.raw_reads).map(|flat| flat[0]).collect();
    if changes.len() < 2 {
        return Vec::new();
    }
    // The steepest steps, and both ends.
    let mut steps: Vec<usize> = (1..changes.len() - 1).collect();
    steps.sort_by_key(|at| {
        std::cmp::Reverse(changes[at - 1].raw_reads.abs_diff(changes[*at].raw_reads))
    });
    steps.truncate(room(reporting, 5));
    steps.extend([0, changes.len() - 1]);
    steps.sort_unstable();
    let rows = steps
        .into_iter()
        .map(|at| vec![bytes(changes[at].rdcc_nbytes), count(changes[at].raw_reads)]);

    // Reads stay as they are until the next size that was tried.
    let corner = |pair: &[h5gauge_model::advice::CurvePoint]| {
        [(pair[1].rdcc_nbytes, pair[0].raw_reads), (pair[1].rdcc_nbytes, pair[1].raw_reads)]
    };
    let last =
        report.curve.last().map(|last| (last.rdcc_nbytes + last.rdcc_nbytes / 4, last.raw_reads));
    let points = [(report.curve[0].rdcc_nbytes, report.curve[0].raw_reads)]
        .into_iter()
        .chain(report.curve.windows(2).flat_map(corner))
        .chain(last);
    let series = Series {
        name: "raw reads".into(),
        points: points.map(|(x, y)| (x as f64, y as f64)).collect(),
    };
    let (x, y) = (
        Axis { label: "cache size".into(), log: false, bytes: true },
        Axis { label: "raw reads".into(), log: true, bytes: false },
    );
    let tried = if report.exhaustive {
        "Every size up to the best was simulated"
    } else {
        "A spread of sizes was simulated"
    };
    vec![
        Block::Heading("Reads over cache size".into()),
        Block::Chart(charts::lines("Where the cliffs are", &x, &y, &[series])),
        Block::Table(Grid::new(&[">from", ">raw reads"], rows)),
        Block::Note(format!("By the model. {tried}, with no collisions.")),
    ]
}

fn shapes(report: &AdviceReport, reporting: &Reporting) -> Vec<Block> {
    let Some(best) = report.shapes.chunk_shapes.first() else { return Vec::new() };
    let is_current =
        |shape: &RankedShape| report.about.chunk_shape.as_ref() == Some(&shape.chunk_shape);
    let row = |shape: &RankedShape| {
        let each = |figure: fn(&h5gauge_model::advice::PatternCost) -> String| {
            text::joined(shape.patterns.iter().map(figure), " / ")
        };
        vec![
            format!(
                "{}{}",
                text::shape(&shape.chunk_shape),
                if is_current(shape) { " (now)" } else { "" }
            ),
            bytes(shape.chunk_bytes),
            each(|cost| rounded(cost.requests_per_read)),
            each(|cost| bytes(cost.bytes_per_read as u64)),
            format!("{:.0}%", 100.0 * shape.padding),
            rounded(shape.cost / best.cost),
        ]
    };
    let ranked: Vec<_> = report.shapes.chunk_shapes.iter().take(room(reporting, 3)).collect();
    let current = report
        .shapes
        .current_shape
        .as_ref()
        .filter(|_| !ranked.iter().any(|shape| is_current(shape)));
    let titles = ["chunks", ">size", ">requests a read", ">bytes a read", ">padding", ">cost"];
    let mut blocks = vec![
        Block::Heading("Chunk shapes, best first".into()),
        Block::Table(Grid::new(&titles, ranked.into_iter().chain(current).map(row))),
    ];
    let order = if report.about.patterns.len() > 1 {
        format!(" Figures are for {}.", report.about.patterns.join(" / "))
    } else {
        String::new()
    };
    blocks.push(Block::Note(format!("Predicted.{order} {}", report.cost_model)));
    blocks
}
