//! An attribute to write: its value, and how to store it.

use anyhow::{Result, bail, ensure};
use h5gauge_model::limits;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Datum;
use crate::fixture::{Format, Number, NumberKind, check_format};
use crate::{Blame, Problem};

/// A file with one attribute in it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    pub id: String,
    /// The attribute's name.
    #[serde(default = "default_name")]
    pub name: String,
    #[serde(default)]
    pub on: Host,
    /// One value gives a scalar dataspace, lists a simple one, and no value a null one.
    #[schemars(with = "Option<serde_json::Value>")]
    pub value: Option<Datum>,
    /// A number type such as "<f8", or long-double, complex, string, null-padded-string,
    /// space-padded-string, variable-string, bool, enum, bitfield, opaque or reference.
    /// Unless given, it follows from the value.
    #[serde(rename = "type")]
    pub base: Option<String>,
    /// Moves the innermost lists out of the dataspace and into the type.
    pub encoding: Option<Fold>,
    /// The names of a compound's or an enum's members.
    pub members: Option<Vec<String>>,
    /// What else in the file has the attribute's type.
    pub shared: Option<Sharing>,
    /// The oldest and the newest file format that may be used.
    #[serde(default = "default_format")]
    pub format: [Format; 2],
    /// Take the verdicts from the rules, so that no reader need have seen this very file.
    #[serde(default)]
    pub predict: bool,
}

fn default_name() -> String {
    "attribute".into()
}

pub(super) fn default_format() -> [Format; 2] {
    [Format::V108, Format::V110]
}

/// The object that holds the attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    File,
    Group,
    #[default]
    Dataset,
}

impl Host {
    pub fn path(self) -> &'static str {
        match self {
            Self::File => "/",
            Self::Group => "/group",
            Self::Dataset => "/data",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fold {
    Array,
    Compound,
    Vlen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sharing {
    /// The type is committed, and the attribute refers to it.
    Committed,
    /// An equal type is committed, and the attribute has its own copy.
    CommittedCopy,
    /// A dataset has an equal type.
    Dataset,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    Number(Number),
    LongDouble,
    /// HDF5 2.0's own complex type. Each value is a list of two numbers.
    Complex,
    NullTerminated,
    NullPadded,
    SpacePadded,
    VariableString,
    Enum(Vec<String>),
    Bitfield,
    /// The bytes of a string, with no meaning attached.
    Opaque,
    /// To the object at a path.
    Reference,
}

/// An encoding that has been checked.
#[derive(Debug)]
pub struct Plan {
    pub base: Base,
    /// With the number of base values in each element.
    pub fold: Option<(Fold, usize)>,
    /// A compound's member names.
    pub members: Vec<String>,
    /// Empty for a scalar dataspace, and `None` for a null one.
    pub dims: Option<Vec<u64>>,
    /// In order, each as it must read back.
    pub values: Vec<Datum>,
}

impl Encoding {
    pub fn plan(&self) -> Result<Plan, Problem> {
        let nameable = |name: &String| !name.is_empty() && !name.contains('\0');
        Problem::unless(
            nameable(&self.name),
            "name",
            "give a name that is not empty and has no NUL in it",
        )?;
        let members = self.members.clone().unwrap_or_default();
        let distinct = members
            .iter()
            .enumerate()
            .all(|(nth, name)| nameable(name) && !members[..nth].contains(name));
        Problem::unless(
            distinct && members.len() <= 127,
            "members",
            "give at most 127 members, each with a name of its own",
        )?;
        check_format(self.format)?;

        let leaves = self.value.as_ref().map(Datum::leaves).unwrap_or_default();
        let base = self.base(&leaves).at("type")?;
        let values: Vec<Datum> = leaves
            .into_iter()
            .map(|leaf| convert(leaf, &base))
            .collect::<Result<_>>()
            .at("value")?;
        let mut dims = self.value.as_ref().map(shape_of).transpose().at("value")?;
        let mut innermost = |default: u64| match &mut dims {
            Some(dims) => dims.pop().unwrap_or(0),
            None => default,
        };
        if base == Base::Complex {
            Problem::unless(
                innermost(2) == 2,
                "value",
                "write each complex number as [real, imaginary]",
            )?;
            Problem::unless(
                self.format[1] == Format::V200,
                "type",
                "this type needs `format = [\"v108\", \"v200\"]`",
            )?;
        }
        let fold = self.encoding.map(|fold| (fold, innermost(2) as usize));
        let width = fold.map_or(1, |fold| fold.1);
        Problem::unless(width > 0, "encoding", "this encoding needs a list of one or more values")?;
        Problem::unless(
            dims.iter().all(|dims| dims.len() <= limits::RANK),
            "value",
            "HDF5 allows at most 32 axes",
        )?;

        let mut names: Vec<String> = (0..width).map(|nth| format!("m{nth}")).collect();
        if self.encoding == Some(Fold::Compound)
            && !matches!(base, Base::Enum(_))
            && !members.is_empty()
        {
            Problem::unless(
                members.len() == width,
                "members",
                format!("give {width} names, one for each value"),
            )?;
            names = members;
        }
        Ok(Plan { base, fold, members: names, dims, values })
    }

    fn base(&self, leaves: &[&Datum]) -> Result<Base> {
        let inferred = match leaves.first() {
            Some(Datum::Bool(_)) => "bool",
            Some(Datum::Text(_)) => "string",
            Some(_) if leaves.iter().all(|leaf| matches!(leaf, Datum::Integer(_))) => "<i8",
            _ => "<f8",
        };
        Ok(match self.base.as_deref().unwrap_or(inferred) {
            "long-double" => Base::LongDouble,
            "complex" => Base::Complex,
            "string" => Base::NullTerminated,
            "null-padded-string" => Base::NullPadded,
            "space-padded-string" => Base::SpacePadded,
            "variable-string" => Base::VariableString,
            // This is how h5py stores booleans.
            "bool" => Base::Enum(vec!["FALSE".into(), "TRUE".into()]),
            "enum" => match &self.members {
                Some(members) if !members.is_empty() => Base::Enum(members.clone()),
                _ => bail!("an enum needs `members`, the list of its names"),
            },
            "bitfield" => Base::Bitfield,
            "opaque" => Base::Opaque,
            "reference" => Base::Reference,
            number => Base::Number(number.parse().map_err(|error| {
                anyhow::anyhow!(
                    "{error}; or choose long-double, complex, string, null-padded-string, space-padded-string, \
                     variable-string, bool, enum, bitfield, opaque or reference"
                )
            })?),
        })
    }
}

fn shape_of(value: &Datum) -> Result<Vec<u64>> {
    let Datum::List(items) = value else { return Ok(Vec::new()) };
    let inner = items.iter().map(shape_of).collect::<Result<Vec<_>>>()?;
    ensure!(
        inner.windows(2).all(|pair| pair[0] == pair[1]),
        "the lists differ in length: make them equal"
    );
    Ok([vec![items.len() as u64], inner.into_iter().next().unwrap_or_default()].concat())
}

/// The value as the type will hold it.
fn convert(leaf: &Datum, base: &Base) -> Result<Datum> {
    let integer_range = |number: &Number| {
        let values = 1_i128 << (8 * number.bytes);
        if number.kind == NumberKind::Signed { -values / 2..values / 2 } else { 0..values }
    };
    let converted = match (base, leaf) {
        (Base::Number(number), _) if number.kind == NumberKind::Float => {
            leaf.as_f64().map(|float| match number.bytes {
                2 => Datum::Float(half::f16::from_f64(float).to_f64()),
                4 => Datum::Float((float as f32).into()),
                _ => Datum::Float(float),
            })
        }
        (Base::LongDouble | Base::Complex, _) => leaf.as_f64().map(Datum::Float),
        (Base::Number(number), Datum::Integer(integer)) => {
            integer_range(number).contains(integer).then(|| leaf.clone())
        }
        // TOML's integers stop at 2^63, so larger ones are typed as strings.
        (Base::Number(number), Datum::Text(digits)) => {
            digits.parse().ok().filter(|n| integer_range(number).contains(n)).map(Datum::Integer)
        }
        (Base::Bitfield, Datum::Integer(0..=255)) => Some(leaf.clone()),
        (Base::Enum(members), Datum::Bool(truth)) => {
            members.get(usize::from(*truth)).cloned().map(Datum::Word)
        }
        (Base::Enum(members), Datum::Text(name)) => {
            members.contains(name).then(|| Datum::Word(name.clone()))
        }
        (Base::Reference, Datum::Text(path)) => (path == "/").then(|| leaf.clone()),
        (Base::Opaque, Datum::Text(text)) => (!text.is_empty()).then(|| leaf.clone()),
        (Base::SpacePadded, Datum::Text(text)) if text.ends_with(' ') => None,
        (
            Base::NullTerminated | Base::NullPadded | Base::SpacePadded | Base::VariableString,
            Datum::Text(text),
        ) => (!text.contains('\0')).then(|| leaf.clone()),
        _ => None,
    };
    let remedy = if *base == Base::Reference {
        "a reference points to \"/\""
    } else {
        "change the value or `type`"
    };
    converted.ok_or_else(|| anyhow::anyhow!("the type cannot hold {leaf}: {remedy}"))
}
