//! Writes a file with one attribute, and proves that it reads back.

use anyhow::{Context, Result, ensure};
use h5gauge_file::datatype::{Padding, reference_to};
use h5gauge_study::attrs::{Base, Datum, Encoding, Facts, Fold, Host, Plan, Sharing};
use h5gauge_study::fixture::{Number, NumberKind};

use crate::Origin;
use crate::ffi::{Dataset, DatasetOptions, Datatype, File, Leaf, Object, SpaceId, Values};

const FLOAT64: Number = Number { kind: NumberKind::Float, bytes: 8, big_endian: false };
/// Makes sure that a padded string has some padding for readers to keep or drop.
const PADDING_BYTES: usize = 3;

/// The bytes of the file, and the attribute as it reads back.
pub fn generate(encoding: &Encoding, plan: &Plan) -> Result<(Vec<u8>, Facts)> {
    let mut root_address = 0;
    let image = File::generate(encoding.format, None, |file| {
        let root = Object::at_path(file, b"/")?;
        root_address = root.identity()?.address;
        let base = base_type(plan)?;
        let leaves = leaves(plan, &base, root_address)?;
        let datatype = match plan.fold {
            None => base,
            Some((Fold::Array, width)) => base.array_of(width as u64)?,
            Some((Fold::Compound, _)) => base.compound_of(&plan.members)?,
            Some((Fold::Vlen, _)) => base.sequence_of()?,
        };
        let add_dataset = |path, datatype: &Datatype| {
            Dataset::create(
                file,
                path,
                datatype,
                &SpaceId::new(Some(&[1]), &[])?,
                &DatasetOptions::default(),
            )
        };
        match encoding.shared {
            Some(Sharing::Committed) => datatype.commit(file, "/type")?,
            Some(Sharing::CommittedCopy) => datatype.duplicate()?.commit(file, "/type")?,
            Some(Sharing::Dataset) => drop(add_dataset("/alike", &datatype)?),
            None => {}
        }
        let host = match encoding.on {
            Host::File => root,
            Host::Group => file.create_group(encoding.on.path())?,
            Host::Dataset => {
                add_dataset(encoding.on.path(), &Datatype::number(FLOAT64)?)?.into_object()
            }
        };
        let written = host.write_attribute(
            &encoding.name,
            &datatype,
            &SpaceId::new(plan.dims.as_deref(), &[])?,
            &Values::of_leaves(datatype.describe()?, leaves)?,
        );
        written.context(
            "cannot write the attribute. One over 64 KiB needs `format` to start at v108 or later",
        )
    })?;

    let facts = super::inventory(&Origin::image(image.clone()), usize::MAX)?
        .attributes
        .pop()
        .context("the attribute was not written")?;
    // Compared as text, so that NaN equals NaN.
    let read = facts.value.iter().flat_map(Datum::leaves).map(ToString::to_string);
    let expected = plan.values.iter().map(|value| match (&plan.base, value) {
        (Base::Reference, _) => reference_to(root_address.into()),
        (Base::Opaque, Datum::Text(text)) => format!(
            "0x{}",
            hex::encode(&padded(text, longest_text(plan), 0)[..longest_text(plan).min(256)])
        ),
        _ => value.to_string(),
    });
    ensure!(
        facts.dims == plan.dims && read.eq(expected),
        "the attribute does not read back as it was written"
    );
    Ok((image, facts))
}

fn texts(plan: &Plan) -> impl Iterator<Item = &String> {
    plan.values
        .iter()
        .filter_map(|value| if let Datum::Text(text) = value { Some(text) } else { None })
}

fn longest_text(plan: &Plan) -> usize {
    texts(plan).map(String::len).max().unwrap_or(1)
}

fn padded(text: &str, bytes: usize, padding: u8) -> Vec<u8> {
    text.bytes().chain(std::iter::repeat(padding)).take(bytes).collect()
}

fn base_type(plan: &Plan) -> Result<Datatype> {
    let (longest, utf8) = (longest_text(plan), texts(plan).any(|text| !text.is_ascii()));
    match &plan.base {
        Base::Number(number) => Datatype::number(*number),
        Base::LongDouble => Datatype::long_double(),
        Base::Complex => Datatype::number(FLOAT64)?.complex_of(),
        Base::NullTerminated => Datatype::string(Some(longest + 1), Padding::NullTerminated, utf8),
        Base::NullPadded => Datatype::string(Some(longest + PADDING_BYTES), Padding::Nulls, utf8),
        Base::SpacePadded => Datatype::string(Some(longest + PADDING_BYTES), Padding::Spaces, utf8),
        Base::VariableString => Datatype::string(None, Padding::NullTerminated, true),
        Base::Enum(members) => Datatype::enumeration(members),
        Base::Bitfield => Datatype::bitfield(),
        Base::Opaque => Datatype::opaque(longest),
        Base::Reference => Datatype::object_reference(),
    }
}

/// The values in the order of the type. Arrays and compounds are their values in a row.
fn leaves(plan: &Plan, base: &Datatype, root_address: u64) -> Result<Vec<Leaf>> {
    let per_sequence = |width| width * if plan.base == Base::Complex { 2 } else { 1 };
    let mut leaves = Vec::new();
    for (nth, value) in plan.values.iter().enumerate() {
        if let Some((Fold::Vlen, width)) = plan.fold
            && nth % per_sequence(width) == 0
        {
            leaves.push(Leaf::Length(width));
        }
        leaves.push(leaf(&plan.base, base.bytes(), value, root_address)?);
    }
    Ok(leaves)
}

fn leaf(base: &Base, size: usize, value: &Datum, root_address: u64) -> Result<Leaf> {
    let (float, mut bytes) = (value.as_f64().unwrap_or_default(), Vec::new());
    match (base, value) {
        (Base::VariableString, Datum::Text(text)) => return Ok(Leaf::Text(text.clone())),
        (Base::Number(number), Datum::Integer(integer)) => {
            number.encode(*integer, float, &mut bytes)
        }
        (Base::Number(number), _) => number.encode(0, float, &mut bytes),
        (Base::Complex, _) => FLOAT64.encode(0, float, &mut bytes),
        (Base::LongDouble, _) => bytes.extend(extended(float).to_le_bytes()),
        (Base::Bitfield, _) => bytes.push(float as u8),
        (Base::Reference, _) => bytes.extend(root_address.to_le_bytes()),
        (Base::Enum(members), Datum::Word(name)) => {
            bytes.extend(members.iter().position(|member| member == name).map(|nth| nth as u8));
        }
        (Base::SpacePadded, Datum::Text(text)) => bytes = padded(text, size, b' '),
        (_, Datum::Text(text)) => bytes = padded(text, size, 0),
        _ => anyhow::bail!("the type cannot hold {value}"),
    }
    Ok(Leaf::Bytes(bytes))
}

/// The bits of an f64 as x86's 80-bit float, whose leading one is explicit.
fn extended(number: f64) -> u128 {
    let (exponent, fraction) = ((number.to_bits() >> 52) & 0x7ff, number.to_bits() << 12 >> 1);
    let (exponent, significand) = match (exponent, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (
            16383 - 1022 - u64::from(fraction.leading_zeros()),
            fraction << fraction.leading_zeros(),
        ),
        (0x7ff, _) => (0x7fff, 1 << 63 | fraction),
        _ => (exponent + 16383 - 1023, 1 << 63 | fraction),
    };
    u128::from(number.is_sign_negative()) << 79
        | u128::from(exponent) << 64
        | u128::from(significand)
}

#[cfg(test)]
mod tests {
    use h5gauge_file::Creation;
    use h5gauge_study::attrs::probes;

    use crate::describe::attribute;
    use crate::header_attributes::Shortcut;
    use crate::walk::{Found, walk};
    use crate::{Origin, VALUE_LEAVES, ffi};

    /// Holds all that is taken from headers to what the library says, and counts those attributes.
    fn agreeing(origin: &Origin) -> usize {
        let Ok(opened) = origin.open() else { return 0 };
        let (mut shortcut, mut count) = (Shortcut::new(&opened.medium), 0);
        let compare = |Found { object, address, .. }| {
            for leaves in [2, VALUE_LEAVES] {
                for ours in shortcut.attributes(&object, address, leaves).1 {
                    let theirs = attribute(&object, ours.name.clone(), leaves)?;
                    assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
                    count += usize::from(leaves == VALUE_LEAVES);
                }
            }
            if shortcut.attributes(&object, address, 0).0.is_plain_dataset {
                let theirs = ffi::Dataset::of(object)?.creation()?;
                assert_eq!(format!("{:?}", Creation::contiguous()), format!("{theirs:?}"));
            }
            Ok(())
        };
        walk(&opened, compare).unwrap();
        count
    }

    #[test]
    fn headers_say_what_the_library_says_of_each_probe() {
        let probes = probes();
        let images = probes.iter().map(|it| super::generate(it, &it.plan().unwrap()));
        let count: usize = images.map(|image| agreeing(&Origin::image(image.unwrap().0))).sum();
        assert!(count > probes.len() / 2);
    }

    #[test]
    #[ignore = "`cargo xtask test` runs this when H5GAUGE_CORPUS is set"]
    fn headers_say_what_the_library_says_of_public_files() {
        let files = std::fs::read_dir(std::env::var_os("H5GAUGE_CORPUS").unwrap()).unwrap();
        let count: usize = files.map(|file| agreeing(&Origin::Path(file.unwrap().path()))).sum();
        assert!(count > 900, "{count}");
    }
}
