//! Reads a trace, however it was cut short, and sorts its reads by dataset.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use h5gauge_model::{limits, text};

use crate::format::{HEADER_BYTES, Input, Opened, put, tag};
use crate::recorded::{self, CacheReads, MARKED};
use crate::{Recorded, blocks};

#[derive(Debug, Default)]
pub struct Trace {
    /// Every dataset that was opened, read or not, in order of first opening.
    pub datasets: Vec<Recorded>,
    pub warnings: Vec<String>,
}

/// Positions in `Sorter::datasets`, and in that dataset's caches.
#[derive(Clone, Copy)]
struct Place {
    dataset: usize,
    cache: usize,
}

#[derive(Default)]
struct Sorter {
    datasets: Vec<Recorded>,
    by_description: HashMap<Opened, usize>,
    /// By process, and the cache's number there.
    caches: HashMap<(u64, u64), Place>,
    /// For the position of a dataset, that of its direct reads of chunks.
    direct: HashMap<usize, usize>,
    /// Some reads lay outside their dataset's shape: early recorders did not follow its growth.
    has_stray_reads: bool,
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
            (
                sorter.has_stray_reads,
                "some reads lie outside the shape that their dataset was recorded with, and are left out. Record again",
            ),
        ];
        let warnings = problems
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, warning)| warning.to_owned())
            .collect();
        let mut datasets = sorter.datasets;
        let names = |it: &Recorded| (it.opened.file.clone(), it.opened.dataset.clone());
        let written: HashSet<_> = datasets.iter().filter(|it| it.written).map(names).collect();
        for dataset in &mut datasets {
            dataset.caches.retain(|cache| cache.own > 0);
            dataset.written = written.contains(&names(dataset));
        }
        Ok(Self { datasets, warnings })
    }
}

impl Sorter {
    /// `None` if the record is cut short or makes no sense.
    fn record(&mut self, process: u64, input: &mut Input<'_>) -> Option<()> {
        let [mut kind, number] = input.array()?;
        if kind == tag::OPEN {
            return self.open(process, number, Opened::decode(input)?);
        }
        let mut place = *self.caches.get(&(process, number))?;
        if matches!(kind, tag::BOX..=tag::POINTS | tag::STORED_CHUNK) {
            let dataset = &mut self.datasets[place.dataset];
            if let Some(shape) = dataset.caches[place.cache].resized_to.take() {
                dataset.grow_to(&shape)?;
                dataset.resized = true;
            }
        }
        if kind == tag::STORED_CHUNK {
            (kind, place) = (tag::BOX, self.direct_reads_of(place.dataset)?);
        }
        let dataset = &mut self.datasets[place.dataset];
        match kind {
            tag::CLOSE | tag::CREATED | tag::FLUSH => {}
            tag::WRITER => _ = input.number()?,
            tag::WRITTEN => {
                recorded::decode_write(input, &dataset.opened)?;
                (dataset.written, dataset.writes) = (true, dataset.writes + 1);
            }
            tag::WRITE => dataset.written = true,
            tag::NOT_PLAIN => dataset.plain = false,
            tag::RESIZE => {
                let shape = input.numbers(dataset.opened.shape.len() as u64)?;
                dataset.caches[place.cache].resized_to = Some(shape);
            }
            tag::REFRESH => {
                let (number, opened) = (input.number()?, Opened::decode(input)?);
                let dataset = self.dataset_for(opened, Some(place.dataset))?;
                let reads = CacheReads { process, follows_refresh: true, ..CacheReads::default() };
                self.add_cache(dataset, number, reads);
            }
            _ => {
                let body = input.0;
                if recorded::decode(kind, input, &dataset.opened.shape)?.is_some() {
                    let cache = &mut dataset.caches[place.cache];
                    cache
                        .marks
                        .extend(cache.own.is_multiple_of(MARKED).then_some(cache.reads.len()));
                    put(&mut cache.reads, &[kind]);
                    cache.reads.extend(&body[..body.len() - input.0.len()]);
                    cache.own += 1;
                } else {
                    (dataset.resized, self.has_stray_reads) = (true, true);
                }
            }
        }
        Some(())
    }

    fn open(&mut self, process: u64, number: u64, mut opened: Opened) -> Option<()> {
        let [parent_process, parent_cache, parent_reads] = std::mem::take(&mut opened.parent);
        let parent = self.caches.get(&(parent_process, parent_cache)).copied();
        let position = self.dataset_for(opened, parent.map(|parent| parent.dataset))?;
        let dataset = &self.datasets[position];
        let start = parent
            .filter(|parent| parent.dataset == position)
            .map(|parent| dataset.caches[parent.cache].fork(parent_reads, &dataset.opened.shape))
            .unwrap_or_default();
        self.inherited_bytes += start.reads.len() as u64;
        if self.inherited_bytes > limits::TRACE_BYTES {
            return None;
        }
        self.add_cache(position, number, CacheReads { process, ..start });
        Some(())
    }

    /// Each such read is one request for a whole chunk, as it is for a filtered dataset with no cache.
    fn direct_reads_of(&mut self, position: usize) -> Option<Place> {
        let opened = self.datasets[position].opened.clone();
        let dataset = *self.direct.entry(position).or_insert(self.datasets.len());
        if dataset == self.datasets.len() {
            let uncached = Opened { cache: [0; 3], filtered: true, ..opened.clone() };
            let mut direct = Recorded::new(uncached).ok()?;
            (direct.direct, direct.caches) = (true, vec![CacheReads::default()]);
            self.datasets.push(direct);
        }
        self.datasets[dataset].grow_to(&opened.shape)?;
        Some(Place { dataset, cache: 0 })
    }

    /// The position of the dataset so described. If it can, a cache stays with the one that it follows.
    fn dataset_for(&mut self, opened: Opened, follows: Option<usize>) -> Option<usize> {
        if let Some(position) = follows.filter(|it| self.datasets[*it].can_take(&opened)) {
            return self.datasets[position].grow_to(&opened.shape).map(|()| position);
        }
        if let Some(position) = self.by_description.get(&opened) {
            return Some(*position);
        }
        if !(0.0..=1.0).contains(&f64::from_bits(opened.cache[2])) {
            return None;
        }
        let position = self.datasets.len();
        self.datasets.push(Recorded::new(opened.clone()).ok()?);
        self.by_description.insert(opened, position);
        Some(position)
    }

    fn add_cache(&mut self, dataset: usize, number: u64, reads: CacheReads) {
        let caches = &mut self.datasets[dataset].caches;
        self.caches.insert((reads.process, number), Place { dataset, cache: caches.len() });
        caches.push(reads);
    }
}

#[cfg(test)]
mod tests {
    use h5gauge_model::{Config, Part, Rules, Selection, Workload, explain};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::format::CHUNKED;

    /// A filtered dataset in chunks of 100 along each axis.
    fn opened(shape: &[u64]) -> Opened {
        Opened {
            version: [2, 0, 0],
            cache: [521, 1 << 20, 0.75_f64.to_bits()],
            layout: CHUNKED,
            filtered: true,
            element_bytes: 4,
            shape: shape.into(),
            chunk: vec![100; shape.len()],
            ..Opened::default()
        }
    }

    /// Reads element 0 of a dataset that has each of these shapes in turn, refreshing in between.
    fn refreshing_program(shapes: &[[u64; 2]]) -> Vec<u8> {
        let mut records = Vec::new();
        for (number, shape) in (0_u64..).zip(shapes) {
            match number.checked_sub(1) {
                None => put(&mut records, &[tag::OPEN, number]),
                Some(before) => put(&mut records, &[tag::REFRESH, before, number]),
            }
            opened(shape).encode(&mut records);
            put(&mut records, &[tag::BOX, number, 0, 1, 0, 1]);
        }
        blocks::finished_trace(&[(1, records)])
    }

    /// A parent reads chunk 0 and forks; the child reads chunks 0 and 1; the parent reopens.
    fn forking_program() -> Vec<u8> {
        let open = |out: &mut Vec<u8>, number, parent| {
            put(out, &[tag::OPEN, number]);
            Opened { parent, ..opened(&[300]) }.encode(out);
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
    fn a_refreshed_dataset_stays_one_until_its_chunks_change_slots() {
        let shapes = [[100, 300], [200, 300], [900, 400], [900, 401]];
        let trace = Trace::parse(&refreshing_program(&shapes)).unwrap();
        assert_eq!(raw_reads(&trace), [Some(3), Some(1)]);
        assert_eq!(trace.datasets[0].geometry.shape(), [900, 400]);
    }

    #[test]
    fn reads_outside_the_recorded_shape_are_not_dropped_in_silence() {
        let mut records = vec![tag::OPEN as u8, 0];
        opened(&[300]).encode(&mut records);
        put(&mut records, &[tag::BOX, 0, 300, 10]);
        let trace = Trace::parse(&blocks::finished_trace(&[(1, records)])).unwrap();
        assert!(trace.warnings[0].contains("outside the shape"));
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
    fn a_part_of_a_trace_sees_a_phase_that_comes_late() {
        let mut records = vec![tag::OPEN as u8, 0];
        opened(&[1_000_000]).encode(&mut records);
        for nth in 0..200_000 {
            // Each of the later reads takes another chunk, of more than the cache has slots for.
            let start = if nth < 100_000 { nth } else { nth * 100 % 1_000_000 };
            put(&mut records, &[tag::BOX, 0, start, 1]);
        }
        let trace = Trace::parse(&blocks::finished_trace(&[(1, records)])).unwrap();
        let recorded = &trace.datasets[0];
        let (model, config) =
            (recorded.model(), Config { rules: Rules::Classic, cache: recorded.cache() });
        let part = Part::of(recorded, &model, &config, 10_000).unwrap();
        let reads = explain(&model, &part, &config, false).unwrap().raw_reads.unwrap();
        assert!(part.selections() < 40_000 && reads.abs_diff(1000 + 100_000) < 2000, "{reads}");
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
        fn what_survives_damage_is_replayed_in_full_and_inside_its_dataset(
            mut bytes in prop::sample::select(vec![forking_program(), refreshing_program(&[[100, 300], [200, 400]])]),
            changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
        ) {
            for (at, byte) in changes {
                *at.get_mut(&mut bytes[HEADER_BYTES..]) = byte;
            }
            for recorded in &Trace::parse(&bytes).unwrap().datasets {
                let reads = recorded.sample(u64::MAX).unwrap();
                prop_assert_eq!(reads.len() as u64, recorded.selections());
                for slab in reads.iter().flat_map(Selection::slabs) {
                    for (span, length) in slab.iter().zip(recorded.geometry.shape()) {
                        prop_assert!(span.elements() == 0 || span.position(span.elements() - 1) < *length);
                    }
                }
                let config = Config { rules: Rules::Classic, cache: recorded.cache() };
                let explained = explain(&recorded.model(), recorded, &config, false).unwrap();
                let elements: u64 = reads.iter().map(Selection::elements).sum();
                prop_assert_eq!(
                    (explained.selections, explained.selected_bytes),
                    (recorded.selections(), elements * recorded.opened.element_bytes)
                );
            }
        }
    }
}
