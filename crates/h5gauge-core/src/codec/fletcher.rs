//! Fletcher's checksum as HDF5 takes it: over big-endian words of 16 bits, and stored after the data.

/// The sums of this many bytes cannot overflow.
const STRETCH: usize = 1 << 20;

fn checksum(bytes: &[u8]) -> [u8; 4] {
    // In ones' complement, only a sum of zeros is zero.
    let reduced = |sum: u64| sum.checked_sub(1).map_or(0, |sum| sum % 0xffff + 1);
    let (mut low, mut high) = (0, 0);
    for stretch in bytes.chunks(STRETCH) {
        let (words, odd) = stretch.as_chunks();
        for word in words.iter().copied().chain(odd.iter().map(|byte| [*byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (reduced(low), reduced(high));
    }
    ((high << 16 | low) as u32).to_le_bytes()
}

pub(super) fn append(bytes: &[u8]) -> Vec<u8> {
    [bytes, &checksum(bytes)].concat()
}

/// `None` if the checksum is wrong.
pub(super) fn strip(mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let (data, stored) = bytes.split_last_chunk()?;
    let [a, b, c, d] = checksum(data);
    // Before 1.6.3 the library swapped the bytes of each half.
    let is_right = [[a, b, c, d], [b, a, d, c]].contains(stored);
    bytes.truncate(data.len());
    is_right.then_some(bytes)
}
