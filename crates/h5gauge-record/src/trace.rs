//! Reads a trace, however it was cut short, and sorts its reads by dataset.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use h5gauge_model::{limits, text};

use crate::format::{HEADER_BYTES, Input, Opened, put, tag};
use crate::recorded::{self, Life};
use crate::{Recorded, blocks};

#[derive(Debug, Default)]
pub struct Trace {
    /// Every dataset that was opened, read or not, in order of first opening.
    pub datasets: Vec<Recorded>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Sorter {
    datasets: Vec<Recorded>,
    by_description: HashMap<Opened, usize>,
    /// The dataset and the life, by process and the life's number there.
    lives: HashMap<(u64, u64), (usize, usize)>,
    /// Forks copy their parent's reads, so a small trace could claim much memory.
    inherited_bytes: u64,
}

impl Trace {
    /// The bytes of a trace file. Anything else is refused after its first bytes, however large it is.
    pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
        let read = || {
            let facts = std::fs::metadata(path)?;
            ensure!(
                facts.is_file(),
                "it is not a regular file. Name a trace made by `h5gauge record`"
            );
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
            blocks::read(&bytes)?;
            ensure!(
                facts.len() <= limits::TRACE_BYTES,
                "it is over {}. Record a shorter run",
                text::bytes(limits::TRACE_BYTES)
            );
            file.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().with_context(|| text::printable(&path.to_string_lossy()).into_owned())
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let found = blocks::read(bytes)?;
        let mut by_process = found.blocks;
        // A process is numbered by its first block, so this puts each parent before its children.
        by_process.sort_by_key(|(process, _)| *process);
        let mut sorter = Sorter::default();
        let mut whole = true;
        for (process, records) in by_process {
            let mut input = Input(records);
            while !input.0.is_empty() {
                if sorter.record(process, &mut input).is_none() {
                    whole = false;
                    break;
                }
            }
        }

        let problems = [
            (!found.finished, "the trace is cut short, so it is read up to the cut"),
            (found.finished && !whole, "part of the trace is damaged, and is left out"),
            (
                found.lost,
                "the recorder could not write everything, perhaps for a full disk, so later reads are missing",
            ),
        ];
        let warnings = problems
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, warning)| warning.to_owned())
            .collect();
        let mut datasets = sorter.datasets;
        datasets.iter_mut().for_each(|dataset| dataset.lives.retain(|life| life.own > 0));
        let written: Vec<_> = datasets
            .iter()
            .filter(|it| it.written)
            .map(|it| (it.opened.file.clone(), it.opened.dataset.clone()))
            .collect();
        for dataset in &mut datasets {
            dataset.written = written.iter().any(|(file, name)| {
                *file == dataset.opened.file && *name == dataset.opened.dataset
            });
        }
        Ok(Self { datasets, warnings })
    }
}

impl Sorter {
    /// `None` if the record is cut short or makes no sense.
    fn record(&mut self, process: u64, input: &mut Input<'_>) -> Option<()> {
        let [kind, number] = input.array()?;
        if kind == tag::OPEN {
            return self.open(process, number, Opened::decode(input)?);
        }
        let (dataset, life) = *self.lives.get(&(process, number))?;
        let dataset = &mut self.datasets[dataset];
        match kind {
            tag::CLOSE => {}
            tag::WRITE => dataset.written = true,
            tag::NOT_PLAIN => dataset.plain = false,
            _ => {
                let body = input.0;
                if recorded::decode(kind, input, &dataset.opened.shape)?.is_some() {
                    let life = &mut dataset.lives[life];
                    put(&mut life.reads, &[kind]);
                    life.reads.extend(&body[..body.len() - input.0.len()]);
                    life.own += 1;
                } else {
                    dataset.resized = true;
                }
            }
        }
        Some(())
    }

    fn open(&mut self, process: u64, number: u64, mut opened: Opened) -> Option<()> {
        let [parent_process, parent_life, parent_reads] = std::mem::take(&mut opened.parent);
        let geometry = recorded::geometry(&opened).ok()?;
        if !(0.0..=1.0).contains(&f64::from_bits(opened.cache[2])) {
            return None;
        }
        let position = *self.by_description.entry(opened.clone()).or_insert(self.datasets.len());
        if position == self.datasets.len() {
            self.datasets.push(Recorded {
                opened,
                geometry,
                lives: Vec::new(),
                plain: true,
                resized: false,
                written: false,
            });
        }
        let dataset = &mut self.datasets[position];
        let parent =
            self.lives.get(&(parent_process, parent_life)).filter(|parent| parent.0 == position);
        let start = parent
            .map(|parent| dataset.lives[parent.1].fork(parent_reads, &dataset.opened.shape))
            .unwrap_or_default();
        self.inherited_bytes += start.reads.len() as u64;
        if self.inherited_bytes > limits::TRACE_BYTES {
            return None;
        }
        self.lives.insert((process, number), (position, dataset.lives.len()));
        dataset.lives.push(Life { process, ..start });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use h5gauge_model::{Config, Rules, Workload, explain};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::format::CHUNKED;

    /// A parent reads chunk 0 and forks; the child reads chunks 0 and 1; the parent reopens.
    fn forking_program() -> Vec<u8> {
        let open = |out: &mut Vec<u8>, life, parent| {
            put(out, &[tag::OPEN, life]);
            let cache = [521, 1 << 20, 0.75_f64.to_bits()];
            let (shape, chunk) = (vec![300], vec![100]);
            Opened {
                version: [2, 0, 0],
                cache,
                layout: CHUNKED,
                filtered: true,
                element_bytes: 4,
                shape,
                chunk,
                parent,
                ..Opened::default()
            }
            .encode(out);
        };
        let (mut parent, mut child) = (Vec::new(), Vec::new());
        open(&mut parent, 0, [0; 3]);
        put(&mut parent, &[tag::BOX, 0, 5, 10, tag::POINTS, 0, 2, 299, 1, tag::CLOSE, 0]);
        open(&mut parent, 1, [0; 3]);
        put(&mut parent, &[tag::UNION, 1, 2, 0, 1, 7, 9]);
        open(&mut child, 0, [1, 0, 1]);
        put(&mut child, &[tag::STRIDED, 0, 0, 100, 2, 3]);
        blocks::finished_trace(&[(2, child), (1, parent)])
    }

    fn raw_reads(trace: &Trace) -> Vec<Option<u64>> {
        let of = |recorded: &Recorded| {
            let config = Config { rules: Rules::Classic, cache: recorded.cache() };
            explain(&recorded.model(), recorded, &config, false).ok()?.raw_reads
        };
        trace.datasets.iter().map(of).collect()
    }

    #[test]
    fn a_forked_child_starts_with_its_parents_cache() {
        let trace = Trace::parse(&forking_program()).unwrap();
        assert!(trace.warnings.is_empty());
        assert_eq!((trace.datasets[0].selections(), raw_reads(&trace)), (4, vec![Some(2 + 1 + 1)]));
    }

    #[test]
    fn a_trace_cut_at_any_byte_is_read_up_to_the_cut() {
        let whole = forking_program();
        let mut most = 0;
        for length in 1..whole.len() {
            let trace = Trace::parse(&whole[..length]).unwrap();
            let selections = trace.datasets.iter().map(Workload::selections).sum();
            assert!(trace.warnings[0].contains("cut short") && selections >= most, "{length}");
            most = selections;
        }
        assert_eq!(most, 4);
    }

    #[test]
    fn other_files_and_later_versions_are_refused() {
        let refusal = |bytes: &[u8]| Trace::parse(bytes).unwrap_err().to_string();
        assert!(refusal(b"\x89HDF\r\n").contains("not an h5gauge trace"));
        assert!(refusal(b"h5gauge trace\n\x02").contains("version 2"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_survives_damage_can_be_replayed(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
            let mut bytes = forking_program();
            for (at, byte) in changes {
                *at.get_mut(&mut bytes[HEADER_BYTES..]) = byte;
            }
            let trace = Trace::parse(&bytes).unwrap();
            prop_assert_eq!(raw_reads(&trace).len(), trace.datasets.len());
            for recorded in &trace.datasets {
                prop_assert_eq!(recorded.sample(u64::MAX).unwrap().len() as u64, recorded.selections());
            }
        }
    }
}
