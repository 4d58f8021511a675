//! Prints each request that the model of writes predicts, for `cargo xtask interop` to hold against
//! other libraries.
//!
//! A line of input is a [`Case`] on elements of 8 bytes. A line of output lists
//! `[operation, is a write, chunk index, offset in the chunk, bytes]`, or is `null` if the model
//! gives no number.

use h5gauge_model::writes::{Manner, Op, predict};
use h5gauge_model::{CacheSettings, Dataset, Geometry, Reader, Reopen, Selection, Span};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    reader: Reader,
    greatest: Vec<u64>,
    chunks: Vec<u64>,
    filtered: bool,
    fills: bool,
    cache: CacheSettings,
    calls: Vec<Call>,
}

/// A slab has a start, a stride and a count for each axis.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Call {
    Open(Vec<u64>),
    Resize(Vec<u64>),
    Read(Vec<[u64; 3]>),
    Write(Vec<[u64; 3]>),
    Convert(Vec<[u64; 3]>),
    Store(Vec<[u64; 3]>),
    Flush(()),
}

fn slab(axes: Vec<[u64; 3]>) -> Selection {
    Selection::Slab(
        axes.into_iter().map(|[start, stride, count]| Span::new(start, stride, count, 1)).collect(),
    )
}

fn main() -> anyhow::Result<()> {
    for line in std::io::stdin().lines() {
        let Case { reader, greatest, chunks, filtered, fills, cache, calls } =
            serde_json::from_str(&line?)?;
        let geometry = Geometry::new(&greatest, &chunks, 8)?;
        let dataset = Dataset { fills_missing: fills, ..Dataset::created(geometry, filtered) };
        let op = |(nth, call)| match call {
            Call::Open(shape) => {
                Op::Open { shape, cache, after: (nth > 0).then_some(Reopen::Dataset) }
            }
            Call::Resize(shape) => Op::Resize(shape),
            Call::Read(axes) => Op::Read(slab(axes)),
            Call::Write(axes) => Op::Write(slab(axes), Manner::Plain),
            Call::Convert(axes) => Op::Write(slab(axes), Manner::Piecemeal),
            Call::Store(axes) => Op::Write(slab(axes), Manner::AsStored),
            Call::Flush(()) => Op::Flush,
        };
        let (ops, mut requests) =
            (Vec::from_iter(calls.into_iter().enumerate().map(op)), Vec::new());
        let prediction = predict(&dataset, &ops, reader.rules(), &mut requests)?;
        let requests: Vec<_> =
            requests.iter().map(|it| (it.op, it.is_write, it.chunk, it.offset, it.bytes)).collect();
        println!("{}", serde_json::to_string(&prediction.unchecked.is_none().then_some(requests))?);
    }
    Ok(())
}
