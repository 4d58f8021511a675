//! The search for a client's best settings. Costs are monotone in none, so each is played.

use serde::{Deserialize, Serialize};

use super::client::{CacheKind, Client, FSSPEC_MAX_BLOCKS, Settings};
use super::cost::{Cost, Network};
use super::trail::Trail;
use crate::limits::REMOTE_MEMORY;
use crate::price::LEAST_GAIN;

/// Of settings that cost within this factor of the best, the plainest is advised.
const AS_GOOD: f64 = 1.04;
const SMALLEST_BLOCK: u64 = 4 << 10;
/// Those that suit other reads too come first.
const FSSPEC_CACHES: [CacheKind; 4] =
    [CacheKind::Blockcache, CacheKind::First, CacheKind::Readahead, CacheKind::Bytes];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Priced {
    #[serde(flatten)]
    pub settings: Settings,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    /// The best of fsspec's caches, block sizes and page buffers.
    pub recommended: Priced,
    /// A `blockcache` that keeps more blocks than fsspec's does, if that is better still.
    pub with_more_blocks: Option<Priced>,
    /// The best `blockcache`. It does not depend on the order of reads, which xarray changes.
    pub for_xarray: Priced,
    pub for_ros3: Priced,
}

impl Trail {
    /// With the page buffer that the library would make of the one asked for.
    pub fn priced(&self, settings: Settings, network: &Network) -> Priced {
        let page_buffer_bytes =
            self.page_bytes.zip(settings.page_buffer_bytes).map(|(page, bytes)| page.max(bytes));
        let settings = Settings { page_buffer_bytes, ..settings };
        Priced { settings, cost: self.cost(&settings, network) }
    }
}

pub fn advise(trail: &Trail, network: &Network) -> Advice {
    let search = Search { trail, network };
    let (sizes, buffers) = (search.block_sizes(), search.page_buffers());
    let each_size = |cache| sizes.iter().map(move |bytes| Settings::new(cache, *bytes));
    let buffered = |settings: Settings| {
        buffers.iter().map(move |bytes| Settings { page_buffer_bytes: *bytes, ..settings })
    };
    let tried = |cache| each_size(cache).flat_map(buffered);

    let start = trail.priced(Client::Xarray.defaults(), network);
    let blockcaches = search.best(vec![start], tried(CacheKind::Blockcache));
    let others = FSSPEC_CACHES[1..].iter().copied().flat_map(tried);
    let recommended = plainest(&search.best(blockcaches.clone(), others));

    let roomy = each_size(CacheKind::Blockcache)
        .filter(|settings| settings.block_bytes < REMOTE_MEMORY / FSSPEC_MAX_BLOCKS)
        .map(|settings| Settings {
            max_blocks: Some(REMOTE_MEMORY / settings.block_bytes),
            ..settings
        });
    let roomy = plainest(&search.best(vec![recommended], roomy));
    let ros3 = trail.priced(Client::Ros3.defaults(), network);
    let larger = buffers.iter().filter(|bytes| **bytes > ros3.settings.page_buffer_bytes);
    let larger = larger.map(|bytes| Settings { page_buffer_bytes: *bytes, ..ros3.settings });
    Advice {
        recommended,
        with_more_blocks: (roomy.cost.seconds * LEAST_GAIN <= recommended.cost.seconds)
            .then(|| search.trimmed(roomy)),
        for_xarray: plainest(&blockcaches),
        for_ros3: plainest(&search.best(vec![ros3], larger)),
    }
}

/// `found` is not empty.
fn plainest(found: &[Priced]) -> Priced {
    let plainness = |Priced { settings, cost }: &Priced| {
        let rank = FSSPEC_CACHES.iter().position(|cache| *cache == settings.cache);
        let is_odd = !settings.block_bytes.is_power_of_two();
        (settings.page_buffer_bytes, rank, is_odd, cost.memory_bytes, settings.block_bytes)
    };
    found.iter().copied().min_by_key(plainness).unwrap_or(found[0])
}

struct Search<'a> {
    trail: &'a Trail,
    network: &'a Network,
}

impl Search<'_> {
    /// Two to each doubling, up to the whole file. The likeliest come first, to cut the others short.
    fn block_sizes(&self) -> Vec<u64> {
        let largest =
            self.trail.file_bytes.next_power_of_two().clamp(SMALLEST_BLOCK, REMOTE_MEMORY);
        let doublings = SMALLEST_BLOCK.ilog2()..=largest.ilog2();
        let mut sizes: Vec<u64> = doublings.flat_map(|bits| [1 << bits, 3 << (bits - 1)]).collect();
        sizes.extend(Client::PRODUCTS.map(|client| client.defaults().block_bytes));
        sizes.extend(self.trail.page_bytes);
        sizes.retain(|bytes| *bytes <= largest);
        sizes.sort_unstable_by_key(|bytes| (bytes.ilog2().abs_diff(22), *bytes));
        sizes.dedup();
        sizes
    }

    /// Whole pages only: older libraries refuse a buffer on an unpaged file, or one under a page.
    fn page_buffers(&self) -> Vec<Option<u64>> {
        let mut buffers = vec![None];
        let page = self.trail.page_bytes.filter(|_| !self.trail.page_buffer_may_fail);
        if let Some(page) = page.filter(|page| (1..=REMOTE_MEMORY).contains(page)) {
            let sizes = [REMOTE_MEMORY / 32, REMOTE_MEMORY / 8, REMOTE_MEMORY / 2];
            buffers.extend(sizes.map(|bytes| Some((bytes / page).max(1) * page)));
        }
        buffers.dedup();
        buffers
    }

    /// Those of `found` and `candidates` that are as good as the best.
    fn best(
        &self,
        mut found: Vec<Priced>,
        candidates: impl Iterator<Item = Settings>,
    ) -> Vec<Priced> {
        let mut least = found.iter().map(|it| it.cost.seconds).fold(f64::INFINITY, f64::min);
        for settings in candidates {
            let cost = self.trail.cost_up_to(&settings, self.network, least * AS_GOOD);
            if cost.seconds <= least * AS_GOOD && cost.memory_bytes <= REMOTE_MEMORY {
                least = least.min(cost.seconds);
                found.push(Priced { settings, cost });
            }
        }
        found.retain(|it| it.cost.seconds <= least * AS_GOOD);
        found
    }

    /// With no more blocks than it fills, rounded up.
    fn trimmed(&self, mut roomy: Priced) -> Priced {
        let filled = roomy.cost.memory_bytes.div_ceil(roomy.settings.block_bytes);
        roomy.settings.max_blocks = roomy.settings.max_blocks.min(Some(filled.next_power_of_two()));
        roomy
    }
}
