//! The superblock, read from a file's bytes. It says what the library will not when it refuses a file.

use crate::datatype::little_endian;
use crate::header;
use crate::raw::{Addressing, ReadAt};

pub(crate) const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";
/// The first version whose marks the library heeds.
const MARKED_FROM: u8 = 3;
const WRITE_MARK: u8 = 0x1;
const SWMR_MARK: u8 = 0x4;

#[derive(Clone, Debug, Default)]
pub struct Superblock {
    pub version: u8,
    pub addressing: Addressing,
    /// The length that the file claims.
    pub file_bytes: u64,
    pub marked_for_writing: bool,
    pub marked_for_swmr: bool,
    /// What a driver that spreads the file over several has signed it with.
    pub driver: Option<[u8; 8]>,
}

impl Superblock {
    /// Where the signature lies: at byte 0, or after a user block of 512, 1024, 2048... bytes.
    pub fn find(file: &dyn ReadAt) -> Option<u64> {
        std::iter::successors(Some(0_u64), |offset| Some(offset.checked_mul(2)?.max(512)))
            .take_while(|offset| *offset < file.length())
            .find(|offset| {
                file.bytes_at(*offset, SIGNATURE.len()).is_some_and(|it| it == SIGNATURE)
            })
    }

    /// `None` if there is none, or it is cut short.
    pub fn read(file: &dyn ReadAt) -> Option<Self> {
        let offset = Self::find(file)?;
        let start = file.bytes_at(offset, 16)?;
        let version = start[8];
        let (sizes_at, addresses_at) = match version {
            0 => (13, 24),
            1 => (13, 28),
            _ => (9, 12),
        };
        let [address_bytes, length_bytes] = [start[sizes_at], start[sizes_at + 1]].map(usize::from);
        let address = |nth: usize| {
            let at = offset + (addresses_at + nth * address_bytes) as u64;
            let bytes = file.bytes_at(at, address_bytes)?;
            bytes.iter().any(|byte| *byte != 0xff).then(|| little_endian(&bytes) as u64)
        };
        let marks = if version >= MARKED_FROM { start[11] } else { 0 };
        let mut superblock = Self {
            version,
            addressing: Addressing { base: offset, address_bytes, length_bytes },
            file_bytes: address(2)?,
            marked_for_writing: marks & WRITE_MARK != 0,
            marked_for_swmr: marks & SWMR_MARK != 0,
            driver: None,
        };
        let signed = match version {
            0 | 1 => address(3).and_then(|block| file.bytes_at(block.checked_add(offset + 8)?, 8)),
            _ => address(1)
                .and_then(|extension| header::driver_name(file, superblock.addressing, extension)),
        };
        superblock.driver = signed.and_then(|name| name.try_into().ok());
        Some(superblock)
    }
}
