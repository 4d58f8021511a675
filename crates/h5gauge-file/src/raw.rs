//! A file's bytes, as the parsers of its format take them.

/// The bytes of a file.
pub trait ReadAt {
    fn length(&self) -> u64;

    /// `None` if the file ends first, or cannot be read.
    fn bytes_at(&self, offset: u64, length: usize) -> Option<Vec<u8>>;
}

impl ReadAt for Vec<u8> {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn bytes_at(&self, offset: u64, length: usize) -> Option<Vec<u8>> {
        self.get(usize::try_from(offset).ok()?..)?.get(..length).map(Into::into)
    }
}

/// How a file writes its addresses and lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Addressing {
    /// The size of the user block, from whose end addresses count.
    pub base: u64,
    pub address_bytes: usize,
    pub length_bytes: usize,
}
