//! The chunks that CMIP7 requires, as `check_cmip7_packing` of cmip7-repack 1.1.1 states them.

use crate::{Dataset, Description, LinkTarget, Object};

pub(crate) const LEAST_CHUNK_BYTES: u64 = 4 << 20;

/// The datasets that the rules name.
pub struct Variables<'a> {
    /// `time`, and then its bounds. Each is to be in one piece.
    pub(crate) times: Vec<&'a Object>,
    pub(crate) data: Option<&'a Object>,
}

/// Whether a chunk of the data variable, with one more leading step, reaches the least size.
pub(crate) fn is_large_enough(chunk: &[u64], element_bytes: u64) -> bool {
    let size = |lengths: &[u64]| lengths.iter().copied().fold(element_bytes, u64::saturating_mul);
    let one_step = if chunk.len() > 1 { size(&chunk[1..]) } else { 0 };
    size(chunk).saturating_add(one_step) >= LEAST_CHUNK_BYTES
}

impl<'a> Variables<'a> {
    pub fn of(file: &'a Description) -> Self {
        let variable = |name: &str| {
            let link = file.root().links().iter().find(|link| link.name == *name)?;
            file.datasets().map(|it| it.0).find(|it| link.target == LinkTarget::Hard(it.address))
        };
        let time = variable("time");
        let bounds = time.and_then(|time| variable(time.text("bounds")?));
        Self {
            times: time.into_iter().chain(bounds).collect(),
            data: file.root().text("variable_id").and_then(variable),
        }
    }

    pub fn is_time(&self, object: &Object) -> bool {
        self.times.iter().any(|it| it.address == object.address)
    }

    /// The chunks that a dataset must have in place of `planned`, if those will not do.
    pub fn chunks_for(&self, object: &Object, planned: Option<&[u64]>) -> Option<Vec<u64>> {
        let dataset = object.dataset()?;
        let is = |other: &&Object| other.address == object.address;
        let is_data = self.data.as_ref().is_some_and(is);
        let Some(planned) = planned else {
            // The rules allow a contiguous data variable, but their checker crashes on one beside a chunked time.
            let last = self.times.last().and_then(|it| it.dataset());
            let crashes = is_data && last.is_some_and(|it| it.creation.chunks.is_some());
            return (crashes && dataset.nominal_bytes() > 0 && !dataset.space.shape().is_empty())
                .then(|| enlarged(dataset, dataset.slab_shape()));
        };
        if dataset.chunks_to_cover(planned) <= 1 {
            None
        } else if self.is_time(object) {
            Some(dataset.whole_shape())
        } else {
            is_data.then(|| enlarged(dataset, planned.into())).filter(|chunks| chunks != planned)
        }
    }
}

/// Lengthens the leading axis and, where all of that is not enough, the next ones.
fn enlarged(dataset: &Dataset, mut chunks: Vec<u64>) -> Vec<u64> {
    for (axis, whole) in dataset.whole_shape().into_iter().enumerate() {
        if !is_large_enough(&chunks, dataset.datatype.bytes as u64) {
            let enough = LEAST_CHUNK_BYTES.div_ceil(dataset.bytes_of(&chunks) / chunks[axis]);
            chunks[axis] = enough.min(whole).max(chunks[axis]);
        }
    }
    chunks
}
