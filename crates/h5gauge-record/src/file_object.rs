//! The reads that h5py made of file-like objects.

use std::collections::BTreeMap;

use anyhow::Result;
use h5gauge_model::Flow;
use h5gauge_model::remote::{Purpose, Read, Tracer, Trail};

use crate::blocks;
use crate::format::{Input, put, tag};

const SLOW_NANOSECONDS: u64 = 1_000_000;
/// No file is as long, and sums of lengths stay in range.
const LONGEST_FILE: u64 = 1 << 60;

/// Every opening of objects that have one name and one length.
pub struct FileObject {
    /// As Python prints it.
    pub name: String,
    pub opens: u64,
    /// Spent in its reads.
    pub seconds: f64,
    /// Those that took a millisecond or more.
    pub slow_reads: u64,
    pub trail: Trail,
}

#[derive(Default)]
struct Opening {
    name: String,
    bytes: u64,
    count: u64,
    /// The bodies of its `OBJECT_READ` records.
    reads: Vec<u8>,
}

impl FileObject {
    pub fn parse(trace: &[u8]) -> Result<Vec<Self>> {
        let mut openings = BTreeMap::new();
        for (process, records) in blocks::read(trace)?.objects {
            let mut input = Input(records);
            while record(process, &mut input, &mut openings).is_some() {}
        }
        let mut alike: BTreeMap<_, Vec<&Opening>> = BTreeMap::new();
        for opening in openings.values().filter(|it| it.count > 0 && it.bytes > 0) {
            alike.entry((&opening.name, opening.bytes)).or_default().push(opening);
        }
        Ok(alike.into_values().map(|openings| Self::of(&openings)).collect())
    }

    fn of(openings: &[&Opening]) -> Self {
        let (Opening { name, bytes, .. }, mut done) = (openings[0], 0_u64);
        let total: u64 = openings.iter().map(|it| it.count).sum();
        // They lie beneath any page buffer, so the file counts as having no pages.
        let (mut tracer, mut flow) = (Tracer::new(*bytes, None), Flow::Continue);
        let (mut seconds, mut slow_reads) = (0.0, 0);
        for opening in openings {
            let (mut input, mut first) = (Input(&opening.reads), Some(Purpose::Start));
            while let Some([is_data, offset, length, nanoseconds]) = input.array() {
                seconds += nanoseconds as f64 / 1e9;
                slow_reads += u64::from(nanoseconds >= SLOW_NANOSECONDS);
                done += 1;
                let purpose = if is_data == 1 { Purpose::Data } else { Purpose::Metadata };
                if flow == Flow::Continue {
                    let (offset, purpose) = (offset.min(*bytes), first.take().unwrap_or(purpose));
                    tracer.add(Read { offset, bytes: length.min(bytes - offset), purpose });
                    flow = tracer.reach(done as f64 / total as f64);
                }
            }
        }
        let (name, opens) = (name.clone(), openings.len() as u64);
        Self { name, opens, seconds, slow_reads, trail: tracer.finish() }
    }
}

/// `None` at the end, and if the record is cut short or makes no sense.
fn record(
    process: u64,
    input: &mut Input<'_>,
    openings: &mut BTreeMap<(u64, u64), Opening>,
) -> Option<()> {
    let [kind, number] = input.array()?;
    if kind == tag::OBJECT_OPEN {
        let name = without_address(&String::from_utf8_lossy(&input.bytes()?));
        openings.insert((process, number), Opening { name, ..Opening::default() });
        return Some(());
    }
    let opening = openings.get_mut(&(process, number))?;
    match kind {
        tag::OBJECT_SIZE => {
            opening.bytes = input.number().filter(|bytes| *bytes <= LONGEST_FILE)?
        }
        tag::OBJECT_READ => {
            put(&mut opening.reads, &input.array::<4>()?);
            opening.count += 1;
        }
        _ => return None,
    }
    Some(())
}

/// Python prints most objects with their address, which differs at each opening.
fn without_address(name: &str) -> String {
    name.rsplit_once(" at 0x").map_or(name.into(), |(start, _)| format!("{start}>"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Trace;
    use crate::format::{put_bytes, without_secrets};

    #[test]
    fn openings_of_one_file_are_joined_wherever_the_trace_is_cut() {
        let mut records = Vec::new();
        for number in [1, 2] {
            put(&mut records, &[tag::OBJECT_OPEN, number]);
            put_bytes(&mut records, format!("<Remote object at 0x{number}>").as_bytes());
            put(&mut records, &[tag::OBJECT_SIZE, number, 1000]);
            put(&mut records, &[tag::OBJECT_READ, number, 0, 0, 8, 2_000_000]);
            put(&mut records, &[tag::OBJECT_READ, number, 1, 900, 500, 10]);
        }
        let trace = blocks::finished_trace(&[(1, records)]);
        let [object] = &FileObject::parse(&trace).unwrap()[..] else { panic!("not one object") };
        assert_eq!((&*object.name, object.opens, object.slow_reads), ("<Remote object>", 2, 2));
        assert_eq!((object.trail.driver_reads(), object.trail.driver_bytes()), (4, 216));
        assert!(Trace::parse(&trace).unwrap().warnings.is_empty());
        assert!((1..trace.len()).all(|end| FileObject::parse(&trace[..end]).unwrap().len() <= 1));
    }

    #[test]
    fn a_name_loses_its_signature_and_its_password() {
        let plain = |name: &str| String::from_utf8(without_secrets(name.into())).unwrap();
        assert_eq!(
            plain("<File HTTP, https://me:pw@host/a@b.h5?Sig=x/y>"),
            "<File HTTP, https://host/a@b.h5>"
        );
        assert_eq!(plain("https://host/a.h5?Sig=x"), "https://host/a.h5");
        assert_eq!(plain("/data/what?.h5"), "/data/what?.h5");
    }
}
