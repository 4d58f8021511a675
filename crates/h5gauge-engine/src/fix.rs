//! A change that makes reads faster, with its gain and its price.

use h5gauge_model::advice::{Blocks, Rewrite};
use h5gauge_model::price::{Cost, LEAST_GAIN, gain};
use h5gauge_model::remote::Settings;
use h5gauge_model::{CacheSettings, Evidence};
use serde::{Deserialize, Serialize};

use crate::language::Language;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "fix", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Change {
    Cache {
        cache: CacheSettings,
    },
    /// With another cache, if the present one will not do.
    KeepOpen {
        cache: Option<CacheSettings>,
    },
    /// Open the datasets that are read, and no others.
    OpenLess,
    /// `axis` is the list's, if the selection is a list along one.
    ReadSpan {
        axis: Option<usize>,
    },
    SplitList,
    /// Blocks that save calls...
    Batch(Blocks),
    /// ...and blocks that save fetching and decoding.
    Loop(Blocks),
    Rechunk(Rewrite),
    /// Store a sparse matrix by columns...
    Csc {
        matrix: String,
    },
    /// ...or by rows.
    Csr {
        matrix: String,
    },
    /// Rewrite a wide group in the newer style.
    IndexGroup {
        group: String,
        links: u64,
    },
    /// Open a remote file with other settings...
    RemoteCache(Settings),
    /// ...or serve a copy that has its metadata together.
    GatherMetadata,
}

impl Change {
    /// How much it asks of the user. Of two that gain alike, the lesser comes first.
    fn effort(&self) -> u8 {
        match self {
            Self::Cache { .. } | Self::RemoteCache(_) => 0,
            Self::KeepOpen { .. } | Self::OpenLess => 1,
            Self::ReadSpan { .. } | Self::SplitList => 2,
            Self::Batch(_) | Self::Loop(_) => 3,
            Self::Rechunk(_)
            | Self::Csc { .. }
            | Self::Csr { .. }
            | Self::IndexGroup { .. }
            | Self::GatherMetadata => 4,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    #[serde(flatten)]
    pub change: Change,
    /// The cost now over the cost after.
    pub gain: f64,
    pub evidence: Evidence,
    pub seconds_saved: f64,
    /// What it makes each worker hold.
    pub memory_bytes: u64,
    /// What the program is taken to read with.
    pub language: Option<Language>,
    /// A command, or lines in that language.
    pub code: Option<String>,
    /// Why there is no code, where some would be expected.
    pub withheld: Option<String>,
    /// In a fix for a whole program, those that it applies to. The change and the code are the first's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub datasets: Vec<DatasetName>,
}

impl Fix {
    pub(crate) fn new(change: Change, now: &Cost, after: &Cost, memory_bytes: u64) -> Self {
        let is_exact = after.evidence == Evidence::Predicted;
        let evidence = if is_exact { now.evidence } else { after.evidence };
        Self {
            memory_bytes,
            ..Self::saving(change, now.total() - after.total(), now.total(), evidence)
        }
    }

    pub(crate) fn saving(change: Change, seconds_saved: f64, of: f64, evidence: Evidence) -> Self {
        Self {
            change,
            gain: gain(of, (of - seconds_saved).max(0.0)),
            evidence,
            seconds_saved,
            memory_bytes: 0,
            language: None,
            code: None,
            withheld: None,
            datasets: Vec::new(),
        }
    }
}

/// Drops what gains too little, and puts the best first. Prices cannot tell gains within a fifth
/// apart, so such a fix is credited with no more than a simpler one, and follows it.
pub(crate) fn rank(fixes: &mut Vec<Fix>) {
    rank_by(fixes, |fix| fix.change.effort(), |fix| &mut fix.gain);
}

/// As [`rank`], for fixes of any kind.
pub(crate) fn rank_by<T>(fixes: &mut Vec<T>, effort: fn(&T) -> u8, gain: fn(&mut T) -> &mut f64) {
    fixes.sort_by_key(effort);
    let mut ranked: Vec<(f64, T)> = Vec::new();
    for mut fix in std::mem::take(fixes) {
        let own = gain(&mut fix);
        if *own >= LEAST_GAIN {
            let is_alike = |simpler: &f64| (*simpler..simpler * LEAST_GAIN).contains(own);
            *own = ranked.iter().map(|it| it.0).filter(is_alike).reduce(f64::max).unwrap_or(*own);
            ranked.push((*own, fix));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    fixes.extend(ranked.into_iter().map(|it| it.1));
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DatasetName {
    pub file: String,
    pub dataset: String,
}
