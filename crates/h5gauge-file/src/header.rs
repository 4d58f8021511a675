//! Object headers, read from a file's bytes: the library does not tell the versions of their messages.

use crate::datatype::little_endian;
use crate::global_heap::{Collection, HeapId};
use crate::raw::{Addressing, ReadAt};

const DATASPACE: u16 = 0x01;
const DATATYPE: u16 = 0x03;
const FILL: u16 = 0x05;
const EXTERNAL_FILES: u16 = 0x07;
const LAYOUT: u16 = 0x08;
const ATTRIBUTE: u16 = 0x0c;
const COMMENT: u16 = 0x0d;
const CONTINUATION: u16 = 0x10;
const DRIVER_INFO: u16 = 0x14;

/// Classes of layout.
const CONTIGUOUS: u8 = 1;
const VIRTUAL: u8 = 3;
/// The message lies elsewhere, and its body says where.
const SHARED: u8 = 0x2;
const CHECKSUM_BYTES: usize = 4;
/// More blocks than this in one header means that they run in a circle.
const MOST_BLOCKS: usize = 1 << 20;

/// The formats that an object is stored in. A version is `None` if the header lacks that message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub version: u8,
    pub dataspace_version: Option<u8>,
    pub datatype_version: Option<u8>,
    pub layout_version: Option<u8>,
    /// Of a virtual dataset's list of sources.
    pub mapping_version: Option<u8>,
    pub has_comment: bool,
    /// A contiguous dataset in this file, whose fill value is the default.
    pub is_plain_dataset: bool,
}

impl Header {
    /// `None` if what lies at `address` is not a whole header.
    pub fn read(file: &dyn ReadAt, addressing: Addressing, address: u64) -> Option<Self> {
        Self::read_with_attributes(file, addressing, address, &mut |_| {})
    }

    /// Also shows the attributes that lie in the header itself.
    pub fn read_with_attributes(
        file: &dyn ReadAt,
        addressing: Addressing,
        address: u64,
        show: &mut dyn FnMut(AttributeMessage<'_>),
    ) -> Option<Self> {
        let mut header = Self::default();
        let (mut is_contiguous, mut fills_zeros, mut is_external) = (false, false, false);
        header.version = each_message(file, addressing, address, &mut |kind, body| {
            let first = body.first().copied();
            match kind {
                DATASPACE => header.dataspace_version = first,
                DATATYPE => header.datatype_version = first.map(|byte| byte >> 4),
                LAYOUT => {
                    header.layout_version = first;
                    is_contiguous = matches!(body, [3..=5, CONTIGUOUS, ..]);
                    if let [4..=u8::MAX, VIRTUAL, heap_id @ ..] = body {
                        header.mapping_version = first_in_heap(file, addressing, heap_id);
                    }
                }
                FILL => fills_zeros = is_default_fill(body),
                EXTERNAL_FILES => is_external = true,
                ATTRIBUTE => AttributeMessage::read(body).into_iter().for_each(&mut *show),
                COMMENT => header.has_comment = true,
                _ => {}
            }
        })?;
        Some(Self { is_plain_dataset: is_contiguous && fills_zeros && !is_external, ..header })
    }
}

/// Whether a fill message sets no value, and has storage filled on allocation or if a value is set.
fn is_default_fill(body: &[u8]) -> bool {
    match body {
        [2, _allocation, 0 | 2, 1, 0, 0, 0, 0, ..] => true,
        [3, flags, ..] => matches!(flags >> 2, 0 | 2),
        _ => false,
    }
}

/// The first byte of an object in the global heap.
fn first_in_heap(file: &dyn ReadAt, addressing: Addressing, heap_id: &[u8]) -> Option<u8> {
    let id = HeapId::read(heap_id, addressing)?;
    Collection::read(file, addressing, id.collection)?.object(id.index)?.first().copied()
}

/// An attribute as it lies in a header.
pub struct AttributeMessage<'a> {
    pub name: &'a [u8],
    /// The version and flags, and the type and dataspace as encoded. Equal forms mean the same in one file.
    pub form: [&'a [u8]; 3],
    /// The elements, and perhaps padding.
    pub data: &'a [u8],
}

impl<'a> AttributeMessage<'a> {
    fn read(mut body: &'a [u8]) -> Option<Self> {
        let (lead_bytes, alignment) = match body.first()? {
            1 => (8, 8),
            2 => (8, 1),
            3 => (9, 1),
            _ => return None,
        };
        let lead = body.split_off(..lead_bytes)?;
        let mut part = |length_at: usize| {
            let length = little_endian(&lead[length_at..][..2]) as usize;
            Some(&body.split_off(..length.next_multiple_of(alignment))?[..length])
        };
        let (name, datatype, space) = (part(2)?.strip_suffix(b"\0")?, part(4)?, part(6)?);
        Some(Self { name, form: [&lead[..2], datatype, space], data: body })
    }
}

/// The eight letters by which the superblock's extension names a file driver.
pub(crate) fn driver_name(
    file: &dyn ReadAt,
    addressing: Addressing,
    extension: u64,
) -> Option<Vec<u8>> {
    let mut name = None;
    each_message(file, addressing, extension, &mut |kind, body| {
        if kind == DRIVER_INFO {
            name = body.get(1..9).map(Into::into);
        }
    });
    name
}

/// How the messages of one header are laid out.
struct Framing {
    version: u8,
    /// The bytes before each message's body.
    lead_bytes: usize,
    /// Where the first block's messages start, from the header's address, and their length.
    first_block: (u64, u64),
}

impl Framing {
    fn read(file: &dyn ReadAt, offset: u64) -> Option<Self> {
        let start = file.bytes_at(offset, 16)?;
        if start[0] == 1 {
            let length = little_endian(&start[8..12]) as u64;
            return Some(Self { version: 1, lead_bytes: 8, first_block: (16, length) });
        }
        let flags = *start.strip_prefix(b"OHDR\x02")?.first()?;
        let optional = |flag: u8, bytes: usize| if flags & flag != 0 { bytes } else { 0 };
        let (times, attribute_limits, order) =
            (optional(0x20, 16), optional(0x10, 4), optional(0x04, 2));
        let (length_at, length_bytes) = ((6 + times + attribute_limits) as u64, 1 << (flags & 0x3));
        let length = little_endian(&file.bytes_at(offset + length_at, length_bytes)?) as u64;
        let first_block = (length_at + length_bytes as u64, length);
        Some(Self { version: 2, lead_bytes: 4 + order, first_block })
    }

    /// A message's kind, the length of its body, and its flags.
    fn lead(&self, lead: &[u8]) -> (u16, usize, u8) {
        let kind_bytes = if self.version == 1 { 2 } else { 1 };
        let (kind, rest) = lead.split_at(kind_bytes);
        (little_endian(kind) as u16, little_endian(&rest[..2]) as usize, rest[2])
    }

    /// The part of a later block that holds messages.
    fn continued(&self, address: u64, length: u64) -> Option<(u64, u64)> {
        let signature = if self.version == 1 { 0 } else { b"OCHK".len() as u64 };
        let checksum = if self.version == 1 { 0 } else { CHECKSUM_BYTES as u64 };
        Some((address.checked_add(signature)?, length.checked_sub(signature + checksum)?))
    }
}

/// Shows each message that lies in the header itself, and returns the header's version.
fn each_message(
    file: &dyn ReadAt,
    addressing: Addressing,
    address: u64,
    show: &mut dyn FnMut(u16, &[u8]),
) -> Option<u8> {
    let framing = Framing::read(file, address.checked_add(addressing.base)?)?;
    let mut blocks = vec![(address + framing.first_block.0, framing.first_block.1)];
    let mut bytes_left = file.length();
    for _ in 0..MOST_BLOCKS {
        let Some((address, length)) = blocks.pop() else { return Some(framing.version) };
        bytes_left = bytes_left.checked_sub(length)?;
        let block = file.bytes_at(address.checked_add(addressing.base)?, length as usize)?;
        let mut rest = &block[..];
        while let Some(lead) = rest.split_off(..framing.lead_bytes) {
            let (kind, length, flags) = framing.lead(lead);
            let body = rest.split_off(..length)?;
            if kind == CONTINUATION {
                let (address, rest) = body.split_at_checked(addressing.address_bytes)?;
                let length = rest.get(..addressing.length_bytes)?;
                blocks.push(
                    framing
                        .continued(little_endian(address) as u64, little_endian(length) as u64)?,
                );
            } else if flags & SHARED == 0 {
                show(kind, body);
            }
        }
    }
    None
}
