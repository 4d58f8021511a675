//! From the counts of a part of a workload to those of the whole.

/// How far an extrapolated count may be from the true one.
pub(crate) fn margin_of_error(count: u64) -> u64 {
    count / 50
}

/// What each read of a part stands for.
#[derive(Clone, Debug)]
pub struct Scale {
    /// For each read, how many of the whole it is like.
    pub(crate) weights: Vec<f64>,
    /// The reads of the whole.
    pub(crate) selections: u64,
    /// How much more often the whole meets a stored chunk than the part does...
    pub(crate) density: f64,
    /// ...and how much larger that chunk is.
    pub(crate) chunk_size: f64,
    /// The stored chunks within the whole's reach, if one process reads them all.
    pub(crate) most_chunks: u64,
}

/// Weighs running counters, read by read.
pub(crate) struct Tally<'a, const N: usize> {
    pub(crate) scale: &'a Scale,
    weights: std::slice::Iter<'a, f64>,
    weight: f64,
    before: [u64; N],
    totals: [f64; N],
}

impl<'a, const N: usize> Tally<'a, N> {
    pub(crate) fn new(scale: &'a Scale) -> Self {
        Self { scale, weights: scale.weights.iter(), weight: 0.0, before: [0; N], totals: [0.0; N] }
    }

    /// Told of the counters as each read starts.
    pub(crate) fn next_read(&mut self, counters: [u64; N]) {
        (self.totals, self.before) = (self.totals(counters), counters);
        self.weight = self.weights.next().copied().unwrap_or(0.0);
    }

    pub(crate) fn totals(&self, counters: [u64; N]) -> [f64; N] {
        std::array::from_fn(|nth| {
            self.totals[nth] + self.weight * (counters[nth] - self.before[nth]) as f64
        })
    }
}
