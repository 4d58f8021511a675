//! The model of writes against the linked library, request for request.
//!
//! Each element that is written holds its chunk's index and its place there, so that a request
//! shows where it belongs. `H5GAUGE_CASES=20000 cargo test differential` runs the full set.

use h5gauge_core::writes::{Bench, Transfer};
use h5gauge_file::Format;
use h5gauge_model::writes::{Manner, Op, Request, predict};
use h5gauge_model::{CacheSettings, Dataset, Geometry, Reader, Reopen, Selection, Span};
use h5gauge_study::fixture::each_element;

use crate::common::Dice;

const MARK: u64 = 0xC7 << 56;

struct Case {
    dataset: Dataset,
    bench: Bench,
    ops: Vec<Op>,
}

fn random_selection(dice: &mut Dice, shape: &[u64], chunk: &[u64], is_direct: bool) -> Selection {
    let kind = dice.below(10);
    if kind == 0 && !is_direct {
        let points = 1 + dice.below(6);
        let mut point = |_| shape.iter().map(|length| dice.below(*length)).collect();
        return Selection::Points((0..points).map(&mut point).collect());
    }
    let span = |(length, chunk): (&u64, &u64)| {
        if kind < 4 {
            let start = dice.below(length.div_ceil(*chunk)) * chunk;
            return Span::range(start, (chunk * (1 + dice.below(2))).min(length - start));
        }
        if dice.below(4) == 0 {
            return Span::range(0, *length);
        }
        let (start, stride) = (dice.below(*length), dice.pick(&[1, 1, 1, 1, 2, 3]));
        let most = (length - start).div_ceil(stride).min(2 * chunk);
        Span::new(start, stride, 1 + dice.below(most), 1)
    };
    Selection::Slab(shape.iter().zip(chunk).map(span).collect())
}

/// One case in fifty has chunks that are larger than the sieve buffer.
fn random_case(dice: &mut Dice) -> Case {
    let is_large = dice.below(50) == 0;
    let chunk: Vec<u64> = match is_large {
        true => vec![2 + dice.below(3), 3000 + dice.below(3000)],
        false => (0..=dice.below(3)).map(|_| 1 + dice.below(4)).collect(),
    };
    let unlimited: Vec<usize> = (0..chunk.len()).filter(|_| dice.below(2) == 0).collect();
    let across = if is_large { 2 } else { 4 };
    let mut shape: Vec<u64> = chunk.iter().map(|it| 1 + dice.below(across * it)).collect();
    if let Some(axis) = unlimited.first().filter(|_| dice.below(3) == 0) {
        shape[*axis] = 0;
    }
    let filter = dice.pick(&["none", "none", "gzip:1", "gzip:1", "fletcher32"]);
    let filter = if is_large { "none" } else { filter };
    let chunk_bytes = 8 * chunk.iter().product::<u64>();
    let between = dice.below(1000) as f64 / 1000.0;
    let cache = CacheSettings {
        nslots: dice.pick(&[0, 1, 2, 3, 5, 7, 13, 29, 521, 521, 8191]),
        nbytes: chunk_bytes * dice.pick(&[0, 1, 2, 3, 4, 6, 10, 40]) + dice.below(chunk_bytes),
        w0: dice.pick(&[0.0, 1.0, 0.75, between]),
    };
    let is_direct = filter == "none" && cache.capacity(chunk_bytes) == 0;
    let (fills, swmr) = (dice.below(3) > 0, dice.below(8) == 0);
    // A chunk that is not filled could show the marks of one that had its place before.
    let may_shrink = fills || !is_direct;

    let mut ops = vec![Op::Open { shape: shape.clone(), cache, after: None }];
    let mut greatest = shape.clone();
    for _ in 0..5 + dice.below(if is_large { 8 } else { 36 }) {
        let empty = shape.iter().position(|length| *length == 0);
        match dice.below(100) {
            turn if empty.is_some() || (turn < 25 && !unlimited.is_empty()) => {
                let axis = empty.unwrap_or_else(|| dice.pick(&unlimited));
                let (start, by) = (shape[axis], dice.pick(&[1, 1, 1, 2, chunk[axis]]));
                shape[axis] += by;
                ops.push(Op::Resize(shape.clone()));
                let mut spans: Vec<_> =
                    shape.iter().map(|length| Span::range(0, *length)).collect();
                spans[axis] = Span::range(start, by);
                let appends = dice.below(7) > 0 && !shape.contains(&0);
                ops.extend(appends.then_some(Op::Write(Selection::Slab(spans), Manner::Plain)));
            }
            ..30 if may_shrink && !unlimited.is_empty() => {
                unlimited.iter().for_each(|axis| shape[*axis] = dice.below(shape[*axis] + 3));
                ops.push(Op::Resize(shape.clone()));
            }
            ..68 => ops
                .push(Op::Write(random_selection(dice, &shape, &chunk, is_direct), Manner::Plain)),
            68..84 => ops.push(Op::Read(random_selection(dice, &shape, &chunk, is_direct))),
            84..94 => ops.push(Op::Flush),
            _ => {
                let after = Some(dice.pick(&[Reopen::Dataset, Reopen::File]));
                ops.push(Op::Open { shape: shape.clone(), cache, after });
            }
        }
        greatest.iter_mut().zip(&shape).for_each(|(most, now)| *most = (*most).max(*now));
    }
    let geometry = Geometry::new(&greatest, &chunk, 8).unwrap();
    let oldest = if swmr { Format::V110 } else { dice.pick(&[Format::Earliest, Format::V110]) };
    let bench = Bench::new(&chunk, "<u8".parse().unwrap(), filter.parse().unwrap(), None);
    Case {
        dataset: Dataset { fills_missing: fills, ..Dataset::created(geometry, filter != "none") },
        bench: Bench { unlimited, fills, swmr, format: [oldest, Format::V110], ..bench },
        ops,
    }
}

fn mark(chunk: u64, place: u64) -> u64 {
    MARK | chunk << 24 | place
}

fn marked_values(geometry: &Geometry, selection: &Selection, out: &mut Vec<u8>) {
    let mut add = |position: &[u64]| {
        let place =
            position.iter().zip(geometry.chunk()).fold(0, |place, (at, n)| place * n + at % n);
        out.extend(mark(geometry.index_of(position).unwrap(), place).to_le_bytes());
    };
    if let Selection::Points(points) = selection {
        return points.iter().for_each(|point| add(point));
    }
    let mut position = geometry.shape().to_vec();
    each_element(geometry.shape(), selection, &mut |mut number| {
        for (at, length) in position.iter_mut().zip(geometry.shape()).rev() {
            (*at, number) = (number % length, number / length);
        }
        add(&position);
    });
}

fn unfiltered(case: &Case, stored: &[u8]) -> Vec<u8> {
    match &*case.bench.recipe.to_string() {
        "none" => stored.into(),
        "fletcher32" => stored[..stored.len() - 4].into(),
        _ => {
            let mut plain = vec![0; case.dataset.geometry.chunk_bytes() as usize];
            libdeflater::Decompressor::new().zlib_decompress(stored, &mut plain).unwrap();
            plain
        }
    }
}

/// The request that a transfer shows itself to be. One that has no mark is given `expected`'s place.
fn identify(case: &Case, transfer: &Transfer, expected: Option<&Request>) -> (Request, bool) {
    let plain = unfiltered(case, &transfer.bytes);
    let mut elements = (0..).zip(plain.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    let marked = elements.find(|(_, element)| element >> 56 == MARK >> 56);
    let shown =
        marked.map(|(nth, it): (u64, u64)| ((it ^ MARK) >> 24, 8 * ((it & 0xff_ffff) - nth)));
    let (chunk, offset) = shown.or(expected.map(|it| (it.chunk, it.offset))).unwrap_or_default();
    let Transfer { op, is_write, .. } = *transfer;
    (Request { op, is_write, chunk, offset, bytes: plain.len() as u64 }, shown.is_some())
}

#[test]
fn random_writes_agree_request_for_request() {
    let cases: u64 = std::env::var("H5GAUGE_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let (mut compared, mut declined, mut requests, mut unmarked) = (0, 0, 0, 0);
    while compared < cases {
        let seed = compared + declined;
        let (case, mut predicted) = (random_case(&mut Dice::new(seed)), Vec::new());
        let prediction =
            predict(&case.dataset, &case.ops, Reader::LINKED.rules(), &mut predicted).unwrap();
        if let Some(why) = prediction.unchecked {
            assert!(
                why.contains("adjoin in the file") || why.contains("lone chunk"),
                "seed {seed}: {why}"
            );
            declined += 1;
            continue;
        }
        let geometry = &case.dataset.geometry;
        let mut values = |selection: &Selection, out: &mut Vec<u8>| {
            marked_values(geometry, selection, out);
            Ok(())
        };
        let measured = case.bench.trace(&case.ops, &mut values).unwrap();
        for (nth, transfer) in measured.transfers.iter().enumerate() {
            let (seen, is_marked) = identify(&case, transfer, predicted.get(nth));
            let ops = &case.ops[..case.ops.len().min(transfer.op as usize + 1)];
            assert_eq!(predicted.get(nth), Some(&seen), "seed {seed}: {geometry:?}, {ops:?}");
            unmarked += u64::from(!is_marked);
        }
        let counts = [prediction.counts.raw_writes, prediction.counts.raw_reads];
        assert_eq!(counts, [measured.raw_writes, measured.raw_reads], "seed {seed}");
        (compared, requests) = (compared + 1, requests + predicted.len() as u64);
    }
    assert!(requests > 10 * cases && unmarked < requests / 10 && declined < cases / 5);
    println!(
        "{cases} cases and {requests} requests agree, {unmarked} with no mark; {declined} cases got no number"
    );
}
