//! The data behind a report's timeline and heat map.

use serde::{Deserialize, Serialize};

use crate::cache::grown;
use crate::walk::{Chunk, Walker};

const TIMELINE_VISITS: usize = 600;
const HEAT_MAP_CELLS: u64 = 40;

/// One visit to a chunk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tick {
    /// The coordinate of the chunk's first element.
    pub chunk: Vec<u64>,
    pub miss: bool,
}

/// Requests per chunk over the two axes of the grid along which the pattern reaches furthest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HeatMap {
    /// The axis that runs down, if any, and the one that runs across.
    pub axes: (Option<usize>, usize),
    /// In each cell, the most requests that one chunk there took.
    pub rows: Vec<Vec<u64>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pictures {
    /// The first visits.
    pub timeline: Vec<Tick>,
    pub heat_map: HeatMap,
}

#[derive(Default)]
pub(crate) struct PictureData {
    visits: Vec<(u64, bool)>,
    requests: Vec<u64>,
}

impl PictureData {
    pub(crate) fn note(&mut self, chunk: &Chunk, requests: u64) {
        if chunk.stored.is_some() && self.visits.len() < TIMELINE_VISITS {
            self.visits.push((chunk.index, requests > 0));
        }
        *grown(&mut self.requests, chunk.id, 0) += requests;
    }

    pub(crate) fn into_pictures(self, walker: &Walker<'_>) -> Pictures {
        let geometry = &walker.dataset().geometry;
        let tick =
            |(index, miss): &(u64, bool)| Tick { chunk: geometry.origin_of(*index), miss: *miss };
        let timeline = self.visits.iter().map(tick).collect();

        let reach = walker.reach();
        let mut axes: Vec<usize> = (0..reach.len()).collect();
        axes.sort_by_key(|axis| reach[*axis].1 - reach[*axis].0);
        let (down, across) = match axes[..] {
            [] => return Pictures::default(),
            [only] => (None, only),
            [.., a, b] => (Some(a.min(b)), a.max(b)),
        };
        let cells = |axis: usize| geometry.grid()[axis].clamp(1, HEAT_MAP_CELLS);
        let mut rows = vec![vec![0; cells(across) as usize]; down.map_or(1, cells) as usize];
        for (chunk, requests) in walker.chunks().iter().zip(self.requests) {
            let cell = geometry.cell_of(chunk.index);
            let bin = |axis: usize| {
                (u128::from(cell[axis]) * u128::from(cells(axis))
                    / u128::from(geometry.grid()[axis])) as usize
            };
            let most = &mut rows[down.map_or(0, bin)][bin(across)];
            *most = requests.max(*most);
        }
        Pictures { timeline, heat_map: HeatMap { axes: (down, across), rows } }
    }
}
