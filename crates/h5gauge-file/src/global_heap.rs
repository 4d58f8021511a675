//! Collections of the global heap, read from a file's bytes.

use std::collections::HashMap;
use std::ops::Range;

use crate::datatype::little_endian;
use crate::raw::{Addressing, ReadAt};

/// How a collection starts: a signature, a version and three reserved bytes.
pub const SIGNATURE: &[u8; 8] = b"GCOL\x01\0\0\0";

/// Where an object lies in the heap.
#[derive(Clone, Copy)]
pub struct HeapId {
    pub collection: u64,
    pub index: u32,
}

impl HeapId {
    pub fn read(bytes: &[u8], addressing: Addressing) -> Option<Self> {
        let (address, index) = bytes.split_at_checked(addressing.address_bytes)?;
        let index = u32::from_le_bytes(*index.first_chunk()?);
        Some(Self { collection: little_endian(address) as u64, index })
    }
}

pub struct Collection {
    pub address: u64,
    bytes: Vec<u8>,
    objects: HashMap<u32, Range<usize>>,
}

impl Collection {
    /// `None` if what lies at `address` is not a whole collection.
    pub fn read(file: &dyn ReadAt, addressing: Addressing, address: u64) -> Option<Self> {
        // The collection and each object in it start with eight bytes and a length, padded to eight.
        let lead_bytes = (8 + addressing.length_bytes).next_multiple_of(8);
        let length_in = |lead: &[u8]| little_endian(&lead[8..][..addressing.length_bytes]) as usize;
        let start = address.checked_add(addressing.base)?;
        let lead = file.bytes_at(start, lead_bytes).filter(|lead| lead.starts_with(SIGNATURE))?;
        let bytes = file.bytes_at(start, length_in(&lead))?;

        let (mut objects, mut offset) = (HashMap::new(), lead_bytes);
        while let Some(lead) = bytes.get(offset..)?.get(..lead_bytes) {
            // Index 0 is the free space at the end.
            let index @ 1.. = little_endian(&lead[..2]) as u32 else { break };
            let start = offset + lead_bytes;
            let end = start.checked_add(length_in(lead))?;
            objects.insert(index, start..end);
            offset = end.checked_next_multiple_of(8)?;
        }
        Some(Self { address, bytes, objects })
    }

    pub fn object(&self, index: u32) -> Option<&[u8]> {
        self.bytes.get(self.objects.get(&index)?.clone())
    }
}
