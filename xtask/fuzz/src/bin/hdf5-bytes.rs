//! The parts of an HDF5 file that we decode ourselves: the superblock, object headers, the global
//! heap, and values of a type that the file describes.
#![cfg_attr(fuzzing, no_main)]

use h5gauge_file::datatype::{Class, FloatFields, Padding, ReferenceKind};
use h5gauge_file::header::Header;
use h5gauge_file::{Superblock, Type, Unreadable};

xtask_fuzz::target!(try_all);

fn try_all(bytes: &[u8]) {
    try_value(bytes);
    let file = bytes.to_vec();
    let _ = Unreadable::on_its_face(&file).map(|it| it.cause_and_remedy());
    let Some(Superblock { addressing, .. }) = Superblock::read(&file) else { return };
    // In the command, the library says where headers lie. Here each place that looks like one is tried.
    let is_header = |start: &[u8]| matches!(start, b"OHDR" | [1, 0, 1..=255, 0]);
    let places = file[addressing.base as usize..].windows(4).zip(0..);
    for (_, address) in places.filter(|(start, _)| is_header(start)).take(16) {
        Header::read(&file, addressing, address);
    }
}

/// Takes the last bytes as a type's fields, and those before them as a value.
fn try_value(bytes: &[u8]) {
    let Some((before, fields)) = bytes.split_last_chunk::<10>() else { return };
    let [class, size, flags, first, count, sign, at, bits, low, high] = fields.map(usize::from);
    let Some(value) = before.len().checked_sub(size).map(|start| &before[start..]) else { return };
    let (big_endian, other_flag) = (flags & 1 != 0, flags & 2 != 0);
    let fields = FloatFields {
        sign,
        exponent: (at, bits),
        mantissa: (first, count),
        bias: low << (high % 32),
        implied_one: other_flag,
    };
    let class = match class % 5 {
        0 => Class::Integer { signed: other_flag, big_endian, bits: (first, count) },
        1 => Class::Float { big_endian, fields },
        2 => Class::Bitfield { big_endian },
        3 => Class::String { variable: other_flag, padding: Padding::Spaces, utf8: true },
        _ => Class::Reference(ReferenceKind::Object),
    };
    let kind = Type { bytes: size, class };
    let _ = (kind.decode_leaf(value).to_string(), kind.notation(), kind.short_name());
    let _ = (kind.kind(), kind.number(), kind.as_native());
}
