//! Fixes for writes, best first, each with its gain and its price.

use super::{capitalised, fixes};
use h5gauge_engine::writes::WriteFix;
use h5gauge_model::text::{self, about, bytes, count, counted, duration};
use h5gauge_model::writes::{Fix, Plan};
use h5gauge_report::Block;

fn action(plan: &Plan) -> String {
    let parts = [
        plan.chunk_shape
            .as_ref()
            .map(|chunk| format!("create it with chunks of {}", text::shape(chunk))),
        plan.blocks.as_ref().map(|it| {
            format!(
                "hold {} along axis {}, and write them in one call",
                counted(it.length, "slice"),
                it.axis
            )
        }),
        plan.full_shape
            .as_ref()
            .map(|shape| format!("give it the shape {} from the start", text::shape(shape))),
        plan.flush_every.map(|every| format!("flush after every {}", counted(every, "write"))),
        plan.keep_open.then(|| "keep the dataset open".into()),
        plan.cache.as_ref().map(fixes::cache),
    ];
    let words = text::joined(parts.into_iter().flatten(), ", and ");
    capitalised(words)
}

pub(super) fn headline(fix: &WriteFix) -> String {
    format!("{}: about {} times as fast", action(&fix.priced.plan), about(fix.priced.gain))
}

/// For a program, whose run may be mostly something else.
pub(super) fn saving(fix: &WriteFix) -> String {
    format!("{}, to save about {}", action(&fix.priced.plan), duration(fix.priced.seconds_saved))
}

fn crash(fix: &Fix) -> Option<String> {
    let (writes, length) = fix.writes_at_risk.zip(fix.bytes_at_risk)?;
    Some(format!(
        "A crash would lose up to {} ({}), and other programs see them that much later. Without SWMR, a crash between flushes can also leave the file unreadable.",
        counted(writes, "write"),
        bytes(length)
    ))
}

fn later_reads(fix: &Fix) -> Option<String> {
    let [now, after] = fix.read_seconds?.map(duration);
    let others = fixes::slower_reads(&fix.worse);
    Some(format!(
        "The later reads take about {after} in place of {now}; --then-read names yours. {others} A dataset that exists already needs `h5gauge repack`."
    ))
}

pub(super) fn listed(fixes: &[WriteFix]) -> Vec<Block> {
    let finding = |(nth, whole): (usize, &WriteFix)| {
        let fix = &whole.priced;
        let scope =
            whole.datasets.first().map(|it| format!(" to {}", text::shortened(&it.dataset, 40)));
        let more = whole.datasets.len().saturating_sub(1) as u64;
        let sentences = [
            Some(format!(
                "It leaves {}{}, where {} is the fewest ({}), and saves about {}.",
                counted(fix.raw_writes, "raw write"),
                scope.unwrap_or_default(),
                count(fix.fewest_writes),
                fix.evidence.name(),
                duration(fix.seconds_saved)
            )),
            (more > 0).then(|| {
                format!("That takes a like change for {}.", counted(more, "more dataset"))
            }),
            (fix.memory_bytes > 0)
                .then(|| format!("It takes {} of memory.", bytes(fix.memory_bytes))),
            fix.plan
                .full_shape
                .as_ref()
                .map(|_| "Readers then see fill values where nothing is written yet.".into()),
            crash(fix),
            later_reads(fix),
        ];
        Block::Finding {
            title: format!("{}. {}", nth + 1, headline(whole)),
            lines: vec![text::joined(sentences.into_iter().flatten(), " ")],
            code: whole.code.clone(),
        }
    };
    let heading = (!fixes.is_empty()).then(|| Block::Heading("Fixes, best first".into()));
    heading.into_iter().chain(fixes.iter().enumerate().map(finding)).collect()
}
