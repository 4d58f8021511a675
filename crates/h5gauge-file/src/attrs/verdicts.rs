//! One attribute's verdicts. A file can have millions of these, so they allocate nothing.

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{KNOWN_READERS, Verdict};

/// In the order of `KNOWN_READERS`; `None` for a reader that was not chosen. In JSON, a map by name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdicts(pub(super) [Option<Verdict>; KNOWN_READERS.len()]);

impl Verdicts {
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Verdict)> + use<> {
        KNOWN_READERS
            .into_iter()
            .zip(self.0)
            .filter_map(|(reader, verdict)| Some((reader, verdict?)))
    }

    pub fn values(&self) -> impl Iterator<Item = Verdict> + use<> {
        self.0.into_iter().flatten()
    }

    /// The readers that have this verdict.
    pub fn with(&self, wanted: Verdict) -> Vec<&'static str> {
        self.iter().filter(|(_, verdict)| *verdict == wanted).map(|(reader, _)| reader).collect()
    }
}

impl Serialize for Verdicts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Verdicts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Verdicts {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("verdicts by reader")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, verdict)) = map.next_entry::<&str, _>()? {
            let nth = KNOWN_READERS.iter().position(|reader| *reader == name);
            self.0[nth.ok_or_else(|| A::Error::unknown_field(name, &KNOWN_READERS))?] =
                Some(verdict);
        }
        Ok(self)
    }
}
