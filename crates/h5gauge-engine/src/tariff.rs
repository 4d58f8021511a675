//! The prices for one dataset's reads: the usual ones, or those that fit a recorded program's clock.

use anyhow::Result;
use h5gauge_model::advice::Pricing;
use h5gauge_model::price::Prices;
use h5gauge_model::{Abridge, Config, Rules, Workload};
use h5gauge_record::{Recorded, Usage};

use crate::language::Language;

/// For each pair of indices in a list, before HDF5 2.0.
const PAIR_OF_BLOCKS: f64 = 22e-9;
/// The most that a read spends inside HDF5 on anything but its data.
const CALL_INSIDE: f64 = 10e-6;
/// What Python adds to opening a dataset.
const OPENING_OUTSIDE: f64 = 50e-6;
/// Less time than this says more about the scheduler than about the reads.
const TELLING: f64 = 0.02;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tariff {
    pace: Option<f64>,
    pair_of_blocks: Option<f64>,
    reopening: Option<f64>,
    /// The run's time over its reads.
    dearest_call: Option<f64>,
}

impl Tariff {
    /// `datasets` are those that were read.
    pub(crate) fn fitted(usage: &Usage, datasets: &[Recorded]) -> Self {
        let usual = Prices::default();
        let sums = datasets.iter().filter_map(|recorded| data_and_blocks(recorded).ok());
        let [data, blocks, pairs] = sums
            .fold([0.0; 3], |[a, b, c], [data, blocks, pairs]| [a + data, b + blocks, c + pairs]);
        let calls = datasets.iter().map(Workload::selections).sum::<u64>().max(1) as f64;
        let lives = datasets.iter().map(|it| it.reopenings() + 1).sum::<u64>().max(1);

        let spent = usage.reads.seconds;
        let on_data = data.clamp((spent - calls * CALL_INSIDE).clamp(0.0, spent), spent);
        let (files, objects) = (usage.file_opens.count, usage.object_opens.count);
        let opens = if 2 * files > lives { files } else { objects };
        let reopening = usage.metadata_seconds() / lives.max(opens) as f64;
        let on_pairs = (usage.selecting.seconds - blocks * usual.block).max(0.0);
        Self {
            pace: (spent >= TELLING && data > 0.0).then(|| (on_data / data).clamp(0.05, 1000.0)),
            pair_of_blocks: Some(on_pairs / pairs.max(1.0)),
            reopening: (lives >= 10).then_some(reopening + OPENING_OUTSIDE),
            dearest_call: usage.seconds.map(|run| run * usage.processes as f64 / calls),
        }
    }

    pub(crate) fn prices(&self, language: Language, filters: &[String], is_hdf5_1: bool) -> Prices {
        let usual = Prices::default();
        // A pace is fitted with every filter taken as gzip.
        let shares = filters.iter().filter(|_| self.pace.is_none()).map(|it| share_of_gzip(it));
        let share = shares.reduce(|a, b| a + b).unwrap_or(1.0);
        let usual_pair = if is_hdf5_1 { PAIR_OF_BLOCKS } else { 0.0 };
        Prices {
            call: language.seconds_per_call().min(self.dearest_call.unwrap_or(f64::MAX)),
            reopening: self.reopening.unwrap_or(usual.reopening),
            pair_of_blocks: self.pair_of_blocks.unwrap_or(usual_pair),
            decoded_byte: usual.decoded_byte * share,
            pace: self.pace.unwrap_or(usual.pace),
            ..usual
        }
    }
}

/// A filter's time over gzip's.
pub(crate) fn share_of_gzip(filter: &str) -> f64 {
    match filter {
        "shuffle" | "fletcher32" => 0.1,
        "lzf" | "lz4" | "zstd" | "blosc" | "blosc2" | "bitshuffle" => 0.3,
        _ => 1.0,
    }
}

/// The usual seconds for a dataset's data, the blocks of its scattered reads, and their pairs.
fn data_and_blocks(recorded: &Recorded) -> Result<[f64; 3]> {
    let config =
        Config { rules: recorded.rules().unwrap_or(Rules::Sieved), cache: recorded.cache() };
    let mut model = recorded.model();
    model.filtered &= !recorded.is_direct();
    let pricing = Pricing::new(&model, recorded, &config, Prices::default())?;
    Ok([pricing.now()?.data, pricing.habits.blocks(), pricing.habits.pairs_of_blocks()])
}
