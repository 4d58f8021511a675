//! What a rewrite for a bucket saves each client.

use super::capitalised;
use h5gauge_engine::repack::{Cloud, Compared};
use h5gauge_model::quote::shell_path;
use h5gauge_model::remote::Cost;
use h5gauge_model::text::{bytes, count, duration};
use h5gauge_report::{Block, Grid};

pub(super) fn blocks(cloud: &Cloud, output: &str) -> Vec<Block> {
    let mut blocks = vec![Block::Text(match cloud.page_bytes {
        Some(page) => format!("The copy has pages of {}.", bytes(page)),
        None => "The copy has no pages. They are made only if they add little to its size, and never with a user block or --drop-pages.".into(),
    })];
    blocks.extend(cloud.tasks.iter().flat_map(table));
    let Some(first) = cloud.tasks.first() else { return blocks };
    let network = first.before.network;
    let rest = match first.after {
        Some(_) => {
            format!("`h5gauge remote {}` gives the recommended settings.", shell_path(output))
        }
        None => "The copy's costs are known only once it is written.".into(),
    };
    blocks.push(Block::Note(format!(
        "Costs are predicted for each client's defaults, at {} a request and {}/s. {rest}",
        duration(network.latency_seconds),
        bytes(network.bytes_per_second)
    )));
    blocks
}

fn table(task: &Compared) -> [Block; 2] {
    let figures = |it: &Cost| [count(it.requests), bytes(it.fetched_bytes), duration(it.seconds)];
    let rows = task.rows().into_iter().map(|(client, before, after)| {
        let both = [before].into_iter().chain(after).flat_map(|cost| figures(&cost));
        [client.to_string()].into_iter().chain(both).collect()
    });
    let titles = [
        "client",
        ">requests before",
        ">fetched",
        ">about",
        ">requests after",
        ">fetched",
        ">about",
    ];
    let titles = if task.after.is_some() { &titles[..] } else { &titles[..4] };
    [Block::Heading(capitalised(task.title())), Block::Table(Grid::new(titles, rows))]
}
