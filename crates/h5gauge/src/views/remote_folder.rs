//! The requests for many files, on one screen.

use h5gauge_engine::remote::RemoteReport;
use h5gauge_model::remote::Cost;
use h5gauge_model::text::{bytes, count, counted, duration};
use h5gauge_report::{Block, Document, Grid};

use super::remote::{amount, network, who};
use super::room;
use crate::flags::Reporting;

pub(crate) fn summary_of_requests(reports: &mut [RemoteReport], reporting: &Reporting) -> Document {
    reports.sort_by(|a, b| b.asked.cost.seconds.total_cmp(&a.asked.cost.seconds));
    let best = |it: &RemoteReport| it.costs.advice.recommended.cost;
    let total = |cost: &dyn Fn(&RemoteReport) -> Cost| {
        amount(&Cost {
            requests: reports.iter().map(|it| cost(it).requests).sum(),
            fetched_bytes: reports.iter().map(|it| cost(it).fetched_bytes).sum(),
            seconds: reports.iter().map(|it| cost(it).seconds).sum(),
            memory_bytes: 0,
        })
    };
    let row = |it: &RemoteReport| {
        let now = it.asked.cost;
        vec![
            it.file.clone(),
            count(now.requests),
            bytes(now.fetched_bytes),
            duration(now.seconds),
            duration(best(it).seconds),
            it.causes.first().map_or("", |first| first.cause.name()).into(),
        ]
    };
    let titles = ["file, dearest first", ">requests", ">fetched", ">about", ">at best", "cause"];
    let blocks = reports.first().map(|dearest| {
        vec![
            Block::Lead(format!(
                "{} them takes {}, with {}. The best settings for each take {}.",
                if dearest.dataset.is_some() { "Reading" } else { "Listing" },
                total(&|it| it.asked.cost),
                who(dearest),
                total(&best)
            )),
            Block::Table(Grid::new(&titles, reports.iter().take(room(reporting, 8)).map(row))),
            Block::Note(format!(
                "Requests are predicted, and times are for {}. For settings and remedies, name one file, or give --all.",
                network(&dearest.costs.network)
            )),
        ]
    });
    Document { title: counted(reports.len() as u64, "file"), blocks: blocks.unwrap_or_default() }
}
