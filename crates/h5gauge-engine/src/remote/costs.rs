//! From a file and a task to each client's cost.

use std::ffi::OsString;

use anyhow::Result;
use h5gauge_core::reads::Target;
use h5gauge_core::{Origin, remote};
use h5gauge_model::remote::{Advice, Client, Network, Priced, Trail, advise};
use h5gauge_model::text::{self, counted};
use h5gauge_model::{CacheOverrides, Evidence, PatternText, Reader};
use serde::{Deserialize, Serialize};

/// What follows the opening of a file.
#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// h5py's loop over every key and attribute.
    Listing,
    Reads {
        dataset: OsString,
        pattern: PatternText,
        reader: Option<Reader>,
        overrides: CacheOverrides,
    },
}

/// A task, and the library's reads for it.
pub struct Traced {
    pub trail: Trail,
    pub dataset: Option<String>,
    /// What was done, in a few words.
    pub summary: String,
    /// What replaced the defaults of the chunk cache.
    pub overrides: CacheOverrides,
    pub notes: Vec<String>,
}

impl Task {
    /// With h5py's own chunk cache.
    pub fn reads(dataset: impl Into<OsString>, pattern: PatternText) -> Self {
        let (dataset, overrides) = (dataset.into(), CacheOverrides::default());
        Self::Reads { dataset, pattern, reader: None, overrides }
    }

    pub fn trail(&self, origin: &Origin) -> Result<Trail> {
        self.trace(origin).map(|traced| traced.trail)
    }

    pub fn trace(&self, origin: &Origin) -> Result<Traced> {
        let Self::Reads { dataset, pattern, reader, overrides } = self else {
            let it = remote::listing(origin)?;
            let summary = format!(
                "{} and {}",
                counted(it.objects, "object"),
                counted(it.attributes, "attribute")
            );
            let external = counted(it.external_links, "external link");
            let notes = (it.external_links > 0).then(|| format!("Not followed: {external}."));
            return Ok(Traced {
                trail: it.trail,
                dataset: None,
                overrides: CacheOverrides::default(),
                summary,
                notes: Vec::from_iter(notes),
            });
        };
        let target = Target::outline(origin, dataset)?;
        Ok(Traced {
            trail: remote::reading(&target, pattern, *reader, *overrides)?,
            dataset: Some(target.name()),
            summary: pattern.to_string(),
            overrides: *overrides,
            notes: Vec::from_iter(target.writer().map(|writer| text::sentence(&writer.warning()))),
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ClientCost {
    pub name: Client,
    #[serde(flatten)]
    pub priced: Priced,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Costs {
    pub evidence: Evidence,
    pub file_bytes: u64,
    pub page_bytes: Option<u64>,
    pub page_buffer_may_fail: bool,
    /// What the library asks of the client.
    pub driver_reads: u64,
    pub driver_bytes: u64,
    #[serde(flatten)]
    pub network: Network,
    /// Each product with its defaults.
    pub clients: Vec<ClientCost>,
    #[serde(flatten)]
    pub advice: Advice,
}

impl Costs {
    pub fn of(trail: &Trail, network: &Network) -> Self {
        let cost =
            |name: Client| ClientCost { name, priced: trail.priced(name.defaults(), network) };
        Self {
            evidence: trail.evidence(),
            file_bytes: trail.file_bytes,
            page_bytes: trail.page_bytes,
            page_buffer_may_fail: trail.page_buffer_may_fail,
            driver_reads: trail.driver_reads(),
            driver_bytes: trail.driver_bytes(),
            network: *network,
            clients: Client::PRODUCTS.map(cost).into(),
            advice: advise(trail, network),
        }
    }
}

/// It opens the file, so call it in a worker.
pub fn costs(origin: &Origin, task: &Task, network: &Network) -> Result<Costs> {
    Ok(Costs::of(&task.trail(origin)?, network))
}
