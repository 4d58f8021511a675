//! All that a program did to a dataset that it wrote, across reopening, growth and processes.

use std::collections::HashMap;

use anyhow::{Context, Result};
use h5gauge_model::writes::{Op, Script};
use h5gauge_model::{CacheSettings, Dataset, Flow, Reopen, Stored};

use crate::format::{Input, Opened, put, tag, traits};
use crate::recorded::{decode, decode_write};
use crate::{Recorded, blocks};

/// The life of one cache.
struct Session {
    process: u64,
    opened: Opened,
    /// With the shape that it has by now.
    now: Opened,
    greatest_shape: Vec<u64>,
    /// The library ended the cache before this one, so no handle could have kept that.
    is_forced: bool,
    is_created: bool,
    /// Set if it wrote or resized.
    traits: Option<u64>,
    is_plain: bool,
    has_stored_reads: bool,
    writes: u64,
    /// Its operations, each as its tag and the body of its record.
    ops: Vec<u8>,
}

pub struct History {
    /// The dataset with the greatest length that each axis had, and with no reads.
    pub about: Recorded,
    /// The program created it.
    pub is_new: bool,
    /// Those that wrote or resized. There is at least one.
    sessions: Vec<Session>,
}

/// Reads the body of a record, and keeps the shape in `now` up to date. The inner `None` is a
/// selection that lies outside that shape.
fn decode_op(kind: u64, input: &mut Input<'_>, now: &mut Opened) -> Option<Option<Op>> {
    Some(match kind {
        tag::FLUSH => Some(Op::Flush),
        tag::RESIZE => {
            now.shape = input.numbers(now.shape.len() as u64)?;
            Some(Op::Resize(now.shape.clone()))
        }
        tag::WRITTEN => decode_write(input, now)?,
        _ => decode(kind, input, &now.shape)?.map(Op::Read),
    })
}

fn widen(shape: &mut [u64], other: &[u64]) {
    shape.iter_mut().zip(other).for_each(|(length, other)| *length = (*length).max(*other));
}

#[derive(Default)]
struct Sessions {
    all: Vec<Session>,
    /// By process, and the cache's number there.
    positions: HashMap<(u64, u64), usize>,
}

impl Sessions {
    fn start(&mut self, process: u64, number: u64, opened: Opened, is_forced: bool) -> Option<()> {
        (0.0..=1.0).contains(&f64::from_bits(opened.cache[2])).then_some(())?;
        self.positions.insert((process, number), self.all.len());
        self.all.push(Session {
            process,
            now: opened.clone(),
            greatest_shape: opened.shape.clone(),
            opened,
            is_forced,
            is_created: false,
            traits: None,
            is_plain: true,
            has_stored_reads: false,
            writes: 0,
            ops: Vec::new(),
        });
        Some(())
    }

    /// `None` if the record is cut short or makes no sense, of which [`Trace`](crate::Trace) warns.
    fn record(&mut self, process: u64, input: &mut Input<'_>) -> Option<()> {
        let [kind, number] = input.array()?;
        match kind {
            tag::OPEN => return self.start(process, number, Opened::decode(input)?, false),
            tag::REFRESH => {
                return self.start(process, input.number()?, Opened::decode(input)?, true);
            }
            _ => {}
        }
        let session = &mut self.all[*self.positions.get(&(process, number))?];
        match kind {
            tag::CLOSE | tag::WRITE => {}
            tag::CREATED => session.is_created = true,
            tag::WRITER => session.traits = Some(input.number()?),
            tag::NOT_PLAIN => session.is_plain = false,
            tag::STORED_CHUNK => {
                decode(tag::BOX, input, &session.now.shape)?;
                session.has_stored_reads = true;
            }
            _ => {
                let body = input.0;
                if let Some(op) = decode_op(kind, input, &mut session.now)? {
                    put(&mut session.ops, &[kind]);
                    session.ops.extend(&body[..body.len() - input.0.len()]);
                    session.writes += u64::from(matches!(op, Op::Write(..)));
                    widen(&mut session.greatest_shape, &session.now.shape);
                }
            }
        }
        Some(())
    }
}

impl History {
    /// One for each dataset that was written. A dataset that is created again starts another.
    pub fn parse(trace: &[u8]) -> Result<Vec<Self>> {
        let mut blocks = blocks::read(trace)?.blocks;
        blocks.sort_by_key(|(process, _)| *process);
        let mut sessions = Sessions::default();
        for (process, records) in blocks {
            let mut input = Input(records);
            while !input.0.is_empty() && sessions.record(process, &mut input).is_some() {}
        }
        let mut sessions = sessions.all;
        sessions.retain(|it| it.is_created || it.traits.is_some());
        // Processes take turns at a file, and the time of its last change shows their order.
        if sessions.windows(2).any(|pair| pair[0].process != pair[1].process) {
            sessions.sort_by_key(|it| it.opened.stamp[1]);
        }

        let (mut lives, mut latest) = (Vec::<Vec<Session>>::new(), HashMap::new());
        for session in sessions {
            let Opened { file, dataset, layout, chunk, element_bytes, .. } = session.opened.clone();
            let is_another = session.is_created || dataset.is_empty();
            let position = latest.entry((file, dataset, layout, chunk, element_bytes));
            let position = position.or_insert(lives.len());
            if is_another || *position == lives.len() {
                *position = lives.len();
                lives.push(Vec::new());
            }
            lives[*position].push(session);
        }
        Ok(lives.into_iter().filter_map(Self::of).collect())
    }

    fn of(mut sessions: Vec<Session>) -> Option<Self> {
        let is_new = sessions.first()?.is_created;
        sessions.retain(|it| it.traits.is_some());
        let mut opened = sessions.iter().find(|it| it.writes > 0)?.opened.clone();
        sessions.iter().for_each(|it| widen(&mut opened.shape, &it.greatest_shape));
        Some(Self { about: Recorded::new(opened).ok()?, is_new, sessions })
    }

    fn has(&self, bit: u64) -> bool {
        self.sessions.iter().any(|it| it.traits.is_some_and(|traits| traits & bit != 0))
    }

    pub fn is_swmr(&self) -> bool {
        self.has(traits::SWMR)
    }

    /// If the dataset was there before, each chunk inside its first shape is taken as stored.
    pub fn model(&self) -> Dataset {
        let described = self.about.model();
        let any = |holds: fn(&Session) -> bool| self.sessions.iter().any(holds);
        let unchecked = [
            (
                self.has(traits::ALLOCATED_AHEAD),
                "chunks that are allocated before they are written",
            ),
            (described.filtered && self.has(traits::UNFILTERED_EDGES), "unfiltered edge chunks"),
            (any(|it| it.opened.parent[0] != 0), "writes through a cache that came by a fork"),
            (any(|it| it.has_stored_reads), "chunks that are fetched as stored among writes"),
        ];
        let unchecked = unchecked.into_iter().find(|it| it.0).map(|it| it.1.to_owned());
        Dataset {
            fills_missing: !self.has(traits::NEVER_FILLED),
            stored: if self.is_new {
                Stored::Known(Default::default())
            } else {
                Stored::Everywhere
            },
            unchecked: described.unchecked.clone().or(unchecked),
            ..described
        }
    }

    /// Replaces each cache that the program used.
    pub fn change_caches(&mut self, change: impl Fn(CacheSettings) -> CacheSettings) {
        for session in &mut self.sessions {
            let CacheSettings { nslots, nbytes, w0 } = change(session.cache());
            session.opened.cache = [nslots, nbytes, w0.to_bits()];
        }
    }
}

impl Session {
    fn cache(&self) -> CacheSettings {
        let [nslots, nbytes, w0] = self.opened.cache;
        CacheSettings { nslots, nbytes, w0: f64::from_bits(w0) }
    }
}

impl Script for History {
    fn writes(&self) -> u64 {
        self.sessions.iter().map(|session| session.writes).sum()
    }

    fn replay(&self, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()> {
        let mut last_process = None;
        for session in &self.sessions {
            let is_same = last_process.replace(session.process) == Some(session.process);
            let after = (is_same && !session.is_forced).then_some(Reopen::Dataset);
            let (mut now, mut input) = (session.opened.clone(), Input(&session.ops));
            play(&Op::Open { shape: now.shape.clone(), cache: session.cache(), after })?;
            while let Some(kind) = input.number() {
                let op = decode_op(kind, &mut input, &mut now).flatten();
                if play(&op.context("a record that was sound is no longer so")?)? == Flow::Stop {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn uses_memory_plainly(&self) -> bool {
        self.sessions.iter().all(|session| session.is_plain)
    }
}

#[cfg(test)]
mod tests {
    use h5gauge_model::Rules;
    use h5gauge_model::writes::{Outline, Writing};

    use super::*;
    use crate::Trace;
    use crate::format::{CHUNKED, HEADER_BYTES};

    /// Two processes each append two rows to one chunk, and open the dataset for each.
    fn loggers() -> Vec<u8> {
        let process = |rows: [u64; 2]| {
            let mut out = Vec::new();
            for row in rows {
                put(&mut out, &[tag::OPEN, row]);
                let opened = Opened {
                    dataset: b"/log".into(),
                    stamp: [0, row],
                    cache: [521, 1 << 20, 0.75_f64.to_bits()],
                    layout: CHUNKED,
                    filtered: true,
                    element_bytes: 4,
                    shape: vec![row],
                    chunk: vec![100],
                    ..Opened::default()
                };
                opened.encode(&mut out);
                if row == 0 {
                    put(&mut out, &[tag::CREATED, row]);
                }
                put(&mut out, &[tag::WRITER, row, 0, tag::RESIZE, row, row + 1]);
                put(&mut out, &[tag::WRITTEN, row, 4, tag::BOX, row, 1, tag::CLOSE, row]);
            }
            out
        };
        blocks::finished_trace(&[(1, process([0, 3])), (2, process([1, 2]))])
    }

    fn counts(history: &History) -> Result<[Option<u64>; 3]> {
        let (dataset, outline) = (&history.model(), &Outline::of(history)?);
        let writing =
            Writing { dataset, script: history, outline, rules: Rules::Classic, steps: u64::MAX };
        let it = writing.explain()?.0;
        Ok([it.raw_writes, it.raw_reads, it.fewest_writes])
    }

    #[test]
    fn one_dataset_is_followed_through_reopening_growth_and_processes() {
        let histories = History::parse(&loggers()).unwrap();
        assert!(Trace::parse(&loggers()).unwrap().warnings.is_empty());
        assert_eq!((histories.len(), histories[0].about.geometry.shape()), (1, &[4][..]));
        assert_eq!(counts(&histories[0]).unwrap(), [4, 3, 3].map(Some));
    }

    #[test]
    fn what_survives_damage_is_played_without_a_panic() {
        let whole = loggers();
        for (at, byte) in
            (HEADER_BYTES..whole.len()).flat_map(|at| [0, 1, 9, 200].map(|it| (at, it)))
        {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            for history in History::parse(&bytes).unwrap() {
                assert!(counts(&history).is_ok() && history.writes() <= 4, "{byte} at {at}");
            }
        }
    }
}
