//! The report on one file: one client's cost and its causes, every product's cost, and the advice.

use std::path::{Path, PathBuf};

use h5gauge_file::cloud;
use h5gauge_model::price::LEAST_GAIN;
use h5gauge_model::remote::{
    CacheKind, Cause, CauseKind, Client, Network, Priced, Purpose, Settings, Sketch, Trail, advise,
};
use h5gauge_model::{limits, text};
use serde::{Deserialize, Serialize};

use super::costs::{Costs, Traced};
use super::lines::Lines;
use crate::snippets::repack_for_the_cloud;

/// A change that has a price is not advised to save less than this many requests take.
const REQUESTS_WORTH_A_CHANGE: f64 = 4.0;

/// Who reads, over what, and how much to tell.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    pub client: Option<Client>,
    pub block_bytes: Option<u64>,
    pub max_blocks: Option<u64>,
    pub page_buffer_bytes: Option<u64>,
    pub network: Network,
    pub ranges: bool,
    pub pictures: bool,
}

/// A copy of the file that has its metadata together.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gathered {
    /// Inferred, with the best settings for the copy.
    pub requests: u64,
    pub fetched_bytes: u64,
    pub seconds: f64,
    pub command: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteReport {
    pub file: String,
    pub dataset: Option<String>,
    pub task: TaskKind,
    /// What is listed, or the pattern.
    pub summary: String,
    /// The client that the cost and the causes are for.
    pub name: Client,
    #[serde(flatten)]
    pub asked: Priced,
    pub causes: Vec<Cause>,
    #[serde(flatten)]
    pub costs: Costs,
    /// Those that remain with the recommended settings.
    pub causes_left: Vec<Cause>,
    pub gathered: Option<Gathered>,
    /// The command that chooses other chunks, if these are dear even with the best settings.
    pub rechunking: Option<String>,
    /// For a recorded program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
    pub snippets: Lines,
    pub notes: Vec<String>,
    /// Each request's first byte, and the one after its last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranges: Option<Vec<[u64; 2]>>,
    /// Of the client's requests, and of those with the recommended settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sketches: Option<[Sketch; 2]>,
}

/// The time that a program spent in its file-like object, as measured.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    pub seconds: f64,
    /// Those that took a millisecond or more, as one does that makes a request.
    pub slow_reads: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    Listing,
    Reads,
    Recorded,
}

impl RemoteReport {
    /// `local` is where the file lies on this machine, if it does. `reads` are the flags that tell
    /// `repack` of the task.
    pub(super) fn of(
        file: String,
        local: Option<PathBuf>,
        (task, reads): (TaskKind, Option<String>),
        traced: Traced,
        options: &Options,
    ) -> Self {
        let Traced { trail, dataset, summary, overrides, mut notes } = traced;
        let (name, network) = (options.client.unwrap_or(Client::FsspecHttp), &options.network);
        let settings = name.with(options.block_bytes, options.page_buffer_bytes);
        let max_blocks = options.max_blocks.or(settings.max_blocks);
        let asked = trail.priced(Settings { max_blocks, ..settings }, network);
        let mut costs = Costs::of(&trail, network);
        if task == TaskKind::Listing {
            // xarray goes on to read data, which tiny blocks would slow for the sake of a few milliseconds.
            let usual = trail.priced(Client::Xarray.defaults(), network);
            let saved = usual.cost.seconds - costs.advice.for_xarray.cost.seconds;
            if saved < REQUESTS_WORTH_A_CHANGE * network.latency_seconds {
                costs.advice.for_xarray = usual;
            }
        }
        let best = costs.advice.recommended;
        notes.extend(ignored(options, &asked, &trail));
        let ranges =
            options.ranges.then(|| trail.ranges(&asked.settings, limits::REMOTE_READS as usize));
        if let Some(listed) =
            ranges.as_ref().map(|it| it.len() as u64).filter(|n| *n < asked.cost.requests)
        {
            notes.push(format!("Only the first {} are listed.", text::counted(listed, "request")));
        }
        let causes_left = trail.causes(&best.settings, network);
        let is_rereading =
            causes_left.iter().any(|it| matches!(it.cause, CauseKind::Reread | CauseKind::Reopen));
        let is_loose = trail.page_bytes.is_none() && trail.file_bytes > cloud::SMALL_FILE_BYTES;
        let may_gather = task != TaskKind::Reads && is_loose && !is_rereading;
        let is_of_chunks = |it: &Cause| {
            matches!(it.cause, CauseKind::SmallRequests | CauseKind::Overfetch | CauseKind::Refetch)
        };
        let reads_data = trail.reads.iter().any(|read| read.purpose == Purpose::Data);
        let reads = reads.filter(|_| reads_data && causes_left.iter().any(is_of_chunks));
        Self {
            rechunking: reads.map(|it| format!("{} {it}", repack_for_the_cloud(local.as_deref()))),
            snippets: Lines::of(&costs, dataset.as_deref(), overrides),
            causes: trail.causes(&asked.settings, network),
            gathered: may_gather
                .then(|| gathered(&trail, &best, local.as_deref(), network))
                .flatten(),
            ranges: ranges.map(|all| all.into_iter().map(|it| [it.start, it.end]).collect()),
            sketches: options
                .pictures
                .then(|| [asked, best].map(|it| Sketch::of(&trail, &it.settings))),
            waiting: None,
            file,
            dataset,
            task,
            summary,
            name,
            asked,
            costs,
            causes_left,
            notes,
        }
    }

    /// Whether the recommended settings gain a fifth on `other`.
    pub fn gains_on(&self, other: &Priced) -> bool {
        other.cost.seconds >= LEAST_GAIN * self.costs.advice.recommended.cost.seconds
    }
}

/// What was asked for, and has no effect as it stands.
fn ignored(options: &Options, asked: &Priced, trail: &Trail) -> impl Iterator<Item = String> {
    let buffer = options.page_buffer_bytes.filter(|bytes| *bytes > 0);
    let buffer = buffer.and_then(|bytes| match trail.page_bytes {
        None => Some("The file has no pages, so the page buffer does nothing.".to_owned()),
        Some(page) if bytes < page => {
            Some(format!("The page buffer is raised to one page, of {}.", text::bytes(page)))
        }
        Some(_) => None,
    });
    let block = options.block_bytes.filter(|_| asked.settings.cache == CacheKind::None);
    let block = block.map(|_| "With no cache, the block size does nothing.".into());
    buffer
        .map(|note| note + " Older releases of HDF5 refuse to open the file with it.")
        .into_iter()
        .chain(block)
}

fn gathered(
    trail: &Trail,
    best: &Priced,
    local: Option<&Path>,
    network: &Network,
) -> Option<Gathered> {
    let after = advise(&trail.with_metadata_gathered(), network).recommended.cost;
    let least = (LEAST_GAIN * after.seconds)
        .max(after.seconds + REQUESTS_WORTH_A_CHANGE * network.latency_seconds);
    (best.cost.seconds >= least).then(|| Gathered {
        requests: after.requests,
        fetched_bytes: after.fetched_bytes,
        seconds: after.seconds,
        command: repack_for_the_cloud(local),
    })
}
