//! The outer layer of a trace: a header, then blocks of records, each from one process.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::format::{
    BLOCK_HEADER_BYTES, END, HEADER_BYTES, LOST_AT, MAGIC, PAGE, TOTALS, VERSION, tag, totals,
};

pub(crate) struct Blocks<'a> {
    /// Each block's process and records.
    pub(crate) blocks: Vec<(u64, &'a [u8])>,
    /// The same, for those that tell of file-like objects.
    pub(crate) objects: Vec<(u64, &'a [u8])>,
    /// Each process's totals, and the run's.
    pub(crate) totals: Vec<&'a [u8]>,
    /// The closing block is there.
    pub(crate) finished: bool,
    /// A process could not write all its records.
    pub(crate) lost: bool,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Blocks<'_>> {
    ensure!(!bytes.is_empty(), "it is empty, so it is no trace. Make one with `h5gauge record`");
    ensure!(
        bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic),
        "it is not an h5gauge trace. Make one with `h5gauge record`"
    );
    if let Some(version) = bytes.get(MAGIC.len()).filter(|version| **version != VERSION) {
        bail!(
            "it is a trace of version {version}, and this h5gauge reads version {VERSION}. Use a newer h5gauge"
        );
    }
    let mut found = Blocks {
        blocks: Vec::new(),
        objects: Vec::new(),
        totals: Vec::new(),
        finished: false,
        lost: bytes.get(LOST_AT) == Some(&1),
    };
    let mut rest = bytes.get(HEADER_BYTES..).unwrap_or_default();
    while let Some((header, body)) = rest.split_first_chunk::<BLOCK_HEADER_BYTES>() {
        let header = u128::from_le_bytes(*header);
        let (process, capacity, used) =
            (header as u64, (header >> 64) as u32 as usize, (header >> 96) as usize);
        if process == END {
            found.finished = true;
            break;
        }
        if process == TOTALS {
            found.totals.push(&body[..capacity.min(body.len()).min(8 * totals::COUNT)]);
        } else if used > 0 {
            let records = &body[..used.min(capacity).min(body.len())];
            match records.first().map(|first| u64::from(*first)) {
                Some(tag::OBJECT_OPEN..=tag::OBJECT_READ) => found.objects.push((process, records)),
                _ => found.blocks.push((process, records)),
            }
        }
        rest = body.get(capacity..).unwrap_or_default();
    }
    Ok(found)
}

/// One of a block's totals, or 0 if the block is cut before it.
pub(crate) fn total(block: &[u8], at: usize) -> u64 {
    block.as_chunks().0.get(at).copied().map_or(0, u64::from_le_bytes)
}

fn header(lost: bool) -> Vec<u8> {
    [&MAGIC[..], &[VERSION, lost.into()]].concat()
}

fn push_block(out: &mut Vec<u8>, process: u64, records: &[u8], padding: usize) {
    out.extend(process.to_le_bytes());
    out.extend(((records.len() + padding) as u32).to_le_bytes());
    out.extend((records.len() as u32).to_le_bytes());
    out.extend(records);
    out.resize(out.len() + padding, 0);
}

fn push_totals(out: &mut Vec<u8>, totals: &[u8]) {
    push_block(out, TOTALS, &[], totals.len());
    let start = out.len() - totals.len();
    out[start..].copy_from_slice(totals);
}

/// The page that a recording starts from.
pub fn empty_trace() -> Vec<u8> {
    let mut out = header(false);
    push_block(&mut out, 0, &[], PAGE - HEADER_BYTES - BLOCK_HEADER_BYTES);
    out
}

/// A recording without its unused room, and with the block that marks it as finished.
pub fn compact(bytes: &[u8]) -> Result<Vec<u8>> {
    finish(bytes, None)
}

/// As [`compact`], and with the time that the program ran for.
pub fn finish(bytes: &[u8], ran_for: Option<Duration>) -> Result<Vec<u8>> {
    let found = read(bytes)?;
    let mut out = header(found.lost);
    for (process, records) in found.blocks.iter().chain(&found.objects) {
        push_block(&mut out, *process, records, 0);
    }
    found.totals.iter().for_each(|totals| push_totals(&mut out, totals));
    if let Some(time) = ran_for {
        push_totals(&mut out, &(time.as_nanos() as u64).max(1).to_le_bytes());
    }
    push_block(&mut out, END, &[], 0);
    Ok(out)
}

#[cfg(test)]
pub(crate) fn finished_trace(blocks: &[(u64, Vec<u8>)]) -> Vec<u8> {
    let mut out = empty_trace();
    blocks.iter().for_each(|(process, records)| push_block(&mut out, *process, records, 7));
    compact(&out).unwrap()
}
