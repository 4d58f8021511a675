//! A client's requests, in order, under a map of the file.

use h5gauge_model::remote::{Lane, Mark, Sketch};
use h5gauge_model::text::{bytes, counted};

use super::{Drawing, Figure};

const STRIP: f64 = 9.0;
const TALLEST_PANEL: f64 = 240.0;
const TALLEST_LANE: f64 = 10.0;

fn class(mark: Mark) -> &'static str {
    match mark {
        Mark::Data => "s0",
        Mark::Metadata => "s2",
        Mark::Again => "s1",
    }
}

impl Drawing {
    fn lane(&mut self, lane: &Lane, top: f64, height: f64) {
        let share = |cells: usize| cells as f64 / Sketch::CELLS as f64;
        for (cells, mark) in lane {
            let class = format!("solid {}", class(*mark));
            self.rect(&class, (share(cells.start), top), (share(cells.len()), height), "");
        }
    }
}

/// One panel for each way of reading one file. The file goes across, and time down.
pub fn requests(title: &str, panels: &[(String, &Sketch)]) -> Figure {
    let (mut drawing, mut description) = (Drawing::default(), Vec::new());
    if let Some((_, sketch)) = panels.first() {
        let top = drawing.heading("What is read of the file", bytes(sketch.file_bytes));
        drawing.rect("rest", (0.0, top), (1.0, 2.0 * STRIP), "");
        let layers = Vec::from_iter(sketch.reads.iter().rev().filter(|lane| !lane.is_empty()));
        let height = 2.0 * STRIP / layers.len().max(1) as f64;
        for (nth, lane) in layers.into_iter().enumerate() {
            drawing.lane(lane, top + nth as f64 * height, height);
        }
        drawing.height = top + 2.0 * STRIP + 8.0;
    }
    for (label, sketch) in panels {
        let (requests, lanes) = (counted(sketch.requests, "request"), sketch.lanes.len() as f64);
        description.push(format!("{label}: {requests}"));
        let top = drawing.heading(label, requests);
        let height = (TALLEST_PANEL / lanes).floor().min(TALLEST_LANE);
        drawing.rect("track", (0.0, top), (1.0, lanes * height), "");
        for (nth, lane) in sketch.lanes.iter().enumerate() {
            drawing.lane(lane, top + nth as f64 * height, height - 1.0);
        }
        drawing.height = top + lanes * height + 8.0;
    }
    let meanings = [
        (Mark::Metadata, "for metadata"),
        (Mark::Data, "for data"),
        (Mark::Again, "fetched before"),
    ];
    Figure {
        title: title.into(),
        description: description.join("; "),
        note: None,
        legend: meanings.map(|(mark, meaning)| (class(mark).into(), meaning.into())).into(),
        drawings: vec![drawing],
    }
    .with_only_drawn_in_legend()
}
