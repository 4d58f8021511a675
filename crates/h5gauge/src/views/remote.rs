//! The report on a remote file: the cost, its cause, each client, and the lines to paste.

use h5gauge_engine::remote::{ClientCost, Lines, RemoteReport, TaskKind};
use h5gauge_model::Evidence;
use h5gauge_model::remote::{CacheKind, Cause, CauseKind, Client, Cost, Network, Priced};
use h5gauge_model::text::{self, about, bytes, count, counted, duration};
use h5gauge_report::{Block, Document, Grid, charts};
use serde_json::{Value, json};

use super::{cause_block, facts, merged, more, room};
use crate::flags::Reporting;
use crate::output::Report;

const COLUMNS: &str = "file dataset task name client blockBytes maxBlocks pageBufferBytes evidence driverReads requests \
                       fetchedBytes seconds memoryBytes latencySeconds bytesPerSecond";

pub(super) fn amount(Cost { requests, fetched_bytes, seconds, .. }: &Cost) -> String {
    format!(
        "{} for {}, about {}",
        counted(*requests, "request"),
        bytes(*fetched_bytes),
        duration(*seconds)
    )
}

pub(super) fn network(it: &Network) -> String {
    format!("{} a request and {}/s", duration(it.latency_seconds), bytes(it.bytes_per_second))
}

pub(super) fn who(report: &RemoteReport) -> String {
    let is_default =
        |it: &ClientCost| it.name == report.name && it.priced.settings == report.asked.settings;
    match report.name {
        _ if !report.costs.clients.iter().any(is_default) => {
            format!("the cache set to {}", report.asked.settings)
        }
        Client::FsspecHttp => "fsspec's defaults for HTTP".into(),
        name => format!("{}'s defaults", name.name()),
    }
}

/// As a clause, for the lead.
fn in_brief(cause: CauseKind) -> &'static str {
    match cause {
        CauseKind::Refetch => "the cache drops what is needed again",
        CauseKind::IndexApart => {
            "reads turn from the index to the data and back, and each turn fetches again"
        }
        CauseKind::Reread => "the library asks for the same bytes again",
        CauseKind::Reopen => "each opening of the file starts with an empty cache",
        CauseKind::Overfetch => "most of what is fetched is never read",
        CauseKind::ScatteredMetadata => "the metadata is scattered through the file",
        CauseKind::SmallRequests => "the data comes in many small requests",
    }
}

fn detail(report: &RemoteReport, it: &Cause) -> String {
    let (requests, length) = (counted(it.requests, "request"), bytes(it.bytes));
    let (settings, block) = (report.asked.settings, bytes(report.asked.settings.block_bytes));
    let again = format!("{length} is fetched that had been fetched before.");
    let keeps = match (settings.cache, settings.max_blocks) {
        (_, Some(blocks)) => format!("The cache keeps {} of {block}", counted(blocks, "block")),
        (cache, _) if cache.keeps_one_window() => {
            format!("The cache keeps one window of about {block}")
        }
        (CacheKind::None, _) => "There is no cache".into(),
        _ => "The cache keeps only part of the file".into(),
    };
    match it.cause {
        CauseKind::Refetch => format!("{keeps}, and the reads jump about: {again}"),
        CauseKind::IndexApart => {
            format!("{keeps}, and the chunk index lies far from the chunks: {again}")
        }
        CauseKind::Reread => format!(
            "The library reads {} in all, as its own cache drops what it needs: {again}",
            bytes(report.costs.driver_bytes)
        ),
        CauseKind::Reopen => format!("The file is opened again and again: {again}"),
        CauseKind::Overfetch => format!(
            "{length} is fetched and never read, as what is wanted is small beside the blocks, and lies apart."
        ),
        CauseKind::ScatteredMetadata => {
            format!("Metadata takes {requests}, and each waits for the last.")
        }
        CauseKind::SmallRequests => format!("Data takes {requests}, and each waits for the last."),
    }
}

fn verdict(report: &RemoteReport) -> String {
    let task = match report.task {
        TaskKind::Listing => "Listing it takes",
        TaskKind::Reads => "These reads take",
        TaskKind::Recorded => "Over a network, these reads take",
    };
    let why = report.causes.first().map(|it| format!(": {}", in_brief(it.cause)));
    format!(
        "{task} {}, with {}{}.",
        amount(&report.asked.cost),
        who(report),
        why.unwrap_or_default()
    )
}

fn outlook(report: &RemoteReport) -> String {
    let best = &report.costs.advice.recommended;
    match report.gains_on(&report.asked) {
        true => format!(
            "The best settings take {}: {} times as fast.",
            amount(&best.cost),
            about(report.asked.cost.seconds / best.cost.seconds)
        ),
        false => "No setting gains a fifth on that.".into(),
    }
}

/// Each row's name, and what it stands for.
fn clients(report: &RemoteReport) -> Vec<(&'static str, &Priced)> {
    let (products, advice) = (&report.costs.clients, &report.costs.advice);
    let is_listed = products.iter().any(|it| it.name == report.name && it.priced == report.asked);
    let mut rows = Vec::from_iter((!is_listed).then_some(("as given", &report.asked)));
    rows.extend(products.iter().map(|it| (it.name.name(), &it.priced)));
    rows.push(("recommended", &advice.recommended));
    rows.extend(advice.with_more_blocks.iter().map(|it| ("more blocks", it)));
    rows
}

fn table(report: &RemoteReport) -> Block {
    let row = |(name, Priced { settings, cost }): (&str, &Priced)| {
        let figures = [
            count(cost.requests),
            bytes(cost.fetched_bytes),
            duration(cost.seconds),
            bytes(cost.memory_bytes),
        ];
        [name.into(), settings.to_string()].into_iter().chain(figures).collect()
    };
    let titles = ["client", "cache", ">requests", ">fetched", ">about", ">memory"];
    Block::Table(Grid::new(&titles, clients(report).into_iter().map(row)))
}

fn settings(report: &RemoteReport) -> Vec<Block> {
    let (advice, Lines { fsspec, s3fs, xarray, ros3 }) =
        (&report.costs.advice, report.snippets.clone());
    if !clients(report).iter().any(|(_, it)| report.gains_on(it))
        && advice.with_more_blocks.is_none()
    {
        return Vec::new();
    }
    let code = |label: String, text| Block::Code { label, text };
    let (scope, caution) = match report.task {
        TaskKind::Listing => (
            " for listing alone",
            " If you go on to read data, ask again with a dataset and --pattern: these may make that slower than the defaults do.",
        ),
        _ => ("", ""),
    };
    let mut blocks = vec![
        Block::Heading(format!("The best settings{scope}")),
        Block::Text(format!("In each, url is the address of the file.{caution}")),
        code(format!("h5py with fsspec: {}", amount(&advice.recommended.cost)), fsspec),
        code("h5py with s3fs, at the same cost. For a public bucket, add anon=True".into(), s3fs),
    ];
    blocks.extend(advice.with_more_blocks.iter().map(|it| {
        let memory = bytes(it.cost.memory_bytes);
        let label =
            format!("Better still, in either, if you can spare {memory}: {}", amount(&it.cost));
        code(label, Lines::arguments(&it.settings))
    }));
    let besides = "besides what xarray reads on opening";
    blocks.push(code(format!("xarray: {}, {besides}", amount(&advice.for_xarray.cost)), xarray));
    let label = format!("ros3, by its source and not checked: {}", amount(&advice.for_ros3.cost));
    blocks.extend(ros3.map(|lines| code(label, lines)));
    blocks
}

/// What no setting of the client can mend.
fn beyond_settings(report: &RemoteReport) -> Vec<Block> {
    let finding = |title: &str, line: String, code| Block::Finding {
        title: title.into(),
        lines: vec![line],
        code,
    };
    let gathered = report.gathered.iter().map(|it| {
        let after = Cost {
            requests: it.requests,
            fetched_bytes: it.fetched_bytes,
            seconds: it.seconds,
            memory_bytes: 0,
        };
        let line = format!(
            "With the best settings for such a copy, that takes {} (inferred).",
            amount(&after)
        );
        finding("Gather the metadata", line, Some(it.command.clone()))
    });
    let left = report.causes_left.iter().filter_map(|it| match it.cause {
        CauseKind::Reopen => Some(("Open the file once", "The cache goes each time that it is closed.")),
        CauseKind::Reread if report.task != TaskKind::Listing => Some((
            "Mend the chunk cache",
            "Chunks are fetched more than once. `h5gauge advise` gives the cache or the loop that stops it.",
        )),
        CauseKind::Reread => Some((
            "Index the wide groups",
            "Each look-up in an old-style group reads all its names. `h5gauge repack --index-groups` mends that.",
        )),
        _ => None,
    });
    let mut left: Vec<_> = left.collect();
    left.dedup();
    let left = left.into_iter().map(|(title, line)| finding(title, line.into(), None));
    let mut blocks: Vec<_> = gathered.chain(left).chain(rechunking(report)).collect();
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading("Beyond settings".into()));
    }
    blocks
}

fn rechunking(report: &RemoteReport) -> Option<Block> {
    report.rechunking.clone().map(|command| Block::Finding {
        title: "Store it in chunks that suit these reads".into(),
        lines: vec!["What they want lies in many small pieces. This chooses others, and shows the cost before and after.".into()],
        code: Some(command),
    })
}

fn picture(report: &RemoteReport) -> Option<Block> {
    let [asked, best] = report.sketches.as_ref()?;
    let mut panels = vec![(report.asked.settings.to_string(), asked)];
    panels.extend(
        report
            .gains_on(&report.asked)
            .then(|| (report.costs.advice.recommended.settings.to_string(), best)),
    );
    let part = if report.costs.evidence == Evidence::Extrapolated {
        " Only the start is drawn."
    } else {
        ""
    };
    let note = format!("The file goes across, and the requests go down in order. Predicted.{part}");
    Some(Block::Chart(charts::requests("Requests over the file", &panels).with_note(note)))
}

fn ranges(ranges: &[[u64; 2]], reporting: &Reporting) -> Vec<Block> {
    let shown = room(reporting, 40);
    let rows =
        ranges.iter().take(shown).map(|[start, end]| [*start, *end, end - start].map(count).into());
    let table = Block::Table(Grid::new(&[">start", ">end", ">bytes"], rows));
    [Block::Heading("Requests".into()), table]
        .into_iter()
        .chain(more(ranges.len(), shown, "request"))
        .collect()
}

fn method(report: &RemoteReport) -> String {
    let how = match report.costs.evidence {
        Evidence::Extrapolated => {
            "extrapolated from the start of the work, by a model of each cache"
        }
        _ => "predicted, by a model of each cache",
    };
    let client = match report.task {
        TaskKind::Recorded => {
            " A trace does not show the client's settings: give them as flags of `h5gauge remote --trace`."
        }
        _ => "",
    };
    format!(
        "Requests are {how}; that of ros3 is drawn from the source of HDF5 2.3, and not checked. \
         Times are for {}: see --latency and --bandwidth.{client}",
        network(&report.costs.network)
    )
}

/// What the report on a program says of its file-like objects.
pub(super) fn in_a_program(reports: &[RemoteReport]) -> Vec<Block> {
    let Some(worst) = reports.first() else { return Vec::new() };
    let mut lines = vec![format!("{}: {}.", text::shortened(&worst.file, 80), worst.summary)];
    let mut title = "file-like object";
    if worst.is_tuned_already() {
        lines.push("It waits no longer than the best settings would.".into());
    } else {
        title = worst.causes.first().map_or(title, |it| it.cause.name());
        lines.push(text::joined(
            [verdict(worst)].into_iter().chain(worst.causes.iter().map(|it| detail(worst, it))),
            " ",
        ));
    }
    let others = (reports.len() > 1)
        .then(|| format!(", and {}", counted(reports.len() as u64 - 1, "more object")));
    lines.push(format!(
        "A trace does not show the client's settings. `h5gauge remote --trace` takes them, and shows other clients{}.",
        others.unwrap_or_default()
    ));
    [Block::Finding { title: title.into(), lines, code: None }]
        .into_iter()
        .chain(rechunking(worst))
        .chain(picture(worst))
        .collect()
}

impl Report for RemoteReport {
    fn document(&self, reporting: &Reporting) -> Document {
        let it = &self.costs;
        let pages =
            it.page_bytes.map_or("not paged".into(), |page| format!("in pages of {}", bytes(page)));
        let task = match self.task {
            TaskKind::Listing => "Listed",
            TaskKind::Reads => "Pattern",
            TaskKind::Recorded => "Recorded",
        };
        let size = match self.task {
            TaskKind::Recorded => bytes(it.file_bytes),
            _ => format!("{}, {pages}", bytes(it.file_bytes)),
        };
        let mut blocks = vec![
            Block::Lead(format!("{} {}", verdict(self), outlook(self))),
            facts([
                ("File", size),
                (task, text::shortened(&self.summary, 80).into()),
                (
                    "Library",
                    format!("{} for {}", counted(it.driver_reads, "read"), bytes(it.driver_bytes)),
                ),
            ]),
        ];
        blocks.extend(
            self.causes.iter().map(|cause| cause_block(cause.cause.name(), detail(self, cause))),
        );
        blocks.extend(it.page_buffer_may_fail.then(|| Block::Finding {
            title: "Use no page buffer".into(),
            lines: vec![
                "A chunk index is larger than a page, or could not be read. Through a page buffer, the \
                 library may then fail with a checksum error. ros3 has one by default from HDF5 2.0."
                    .into(),
            ],
            code: None,
        }));
        blocks.extend(picture(self));
        blocks.push(table(self));
        blocks.extend(settings(self).into_iter().chain(beyond_settings(self)));
        blocks.extend(self.ranges.iter().flat_map(|all| ranges(all, reporting)));
        blocks.extend(self.notes.iter().cloned().chain([method(self)]).map(Block::Note));
        let title =
            self.dataset.as_ref().map_or(self.file.clone(), |it| format!("{it} in {}", self.file));
        Document { title, blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let it = &self.costs;
        let about = json!({
            "file": self.file, "dataset": self.dataset, "task": self.task, "evidence": it.evidence, "driverReads": it.driver_reads,
        });
        if let Some(ranges) = &self.ranges {
            return ranges
                .iter()
                .map(|[start, end]| json!({ "file": self.file, "start": start, "end": end }))
                .collect();
        }
        let row = |(name, priced)| {
            merged(
                merged(json!(priced), json!(it.network)),
                merged(about.clone(), json!({ "name": name })),
            )
        };
        clients(self).into_iter().map(row).collect()
    }

    fn columns(&self) -> Vec<&str> {
        if self.ranges.is_some() {
            vec!["file", "start", "end"]
        } else {
            COLUMNS.split(' ').collect()
        }
    }
}
