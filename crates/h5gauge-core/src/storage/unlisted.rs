//! Datasets of a served file whose chunks were too dear to list to the end.

use h5gauge_file::storage::{DatasetStorage, Space};
use h5gauge_model::text::{counted, printable};

use crate::source::skip_for_url;

/// If the file has no room for even this share of a dataset's chunks, most were never written.
const LEAST_ROOM: f64 = 0.25;

/// The position of each among the datasets, and the chunks that would cover it.
#[derive(Default)]
pub(super) struct Unlisted(pub(super) Vec<(usize, u64)>);

impl Unlisted {
    /// Takes the other chunks to be like those that were listed, as far as the file has room for them.
    pub(super) fn extrapolate(
        &self,
        datasets: &mut [DatasetStorage],
        space: &mut Space,
        room: u64,
    ) {
        let Some((first, _)) = self.0.first() else { return };
        skip_for_url(format!(
            "The chunks of {}, such as {}, were too dear to list, so their sizes and findings are extrapolated from the first ones, and dead space was not sought.",
            counted(self.0.len() as u64, "dataset"),
            printable(&datasets[*first].path)
        ));
        let more = |it: &DatasetStorage, all: u64| {
            all.saturating_sub(it.chunk_count) as f64 / it.chunk_count as f64
        };
        let wanted = self.0.iter().map(|(at, all)| {
            let it = &datasets[*at];
            more(it, *all) * (it.stored_bytes + it.index_bytes) as f64
        });
        let share = (room as f64 / (wanted.sum::<f64>() + 1.0)).min(1.0);
        for (at, all) in &self.0 {
            let it = &mut datasets[*at];
            let factor = share * more(it, *all);
            let added = |amount: u64| (amount as f64 * factor) as u64;
            space.raw_data += added(it.stored_bytes);
            space.chunk_indexes += added(it.index_bytes);
            it.stored_bytes += added(it.stored_bytes);
            it.index_bytes += added(it.index_bytes);

            let chunk = it.chunk_shape.iter().flatten().copied();
            let chunk_bytes = chunk.fold(it.element_bytes, u64::saturating_mul);
            it.chunk_count = match share >= LEAST_ROOM {
                true => it.chunk_count.max(*all),
                false => it.chunk_count + added(it.chunk_count),
            };
            let held = it.chunk_count.saturating_mul(chunk_bytes);
            it.unwritten_bytes = it.nominal_bytes.saturating_sub(held);
            it.padding_bytes = held.saturating_sub(it.nominal_bytes);
        }
    }
}
