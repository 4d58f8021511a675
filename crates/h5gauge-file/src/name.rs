//! The name of a link or an attribute, or a path of links. HDF5 takes any bytes but NUL.

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub Vec<u8>);

impl Name {
    pub fn root() -> Self {
        Self::from("/")
    }

    pub fn as_utf8(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// The path of the link `child` in the group at this path.
    pub fn join(&self, child: &Self) -> Self {
        Self([self.0.strip_suffix(b"/").unwrap_or(&self.0), b"/", &child.0].concat())
    }

    /// The names along this path.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b"."))
    }

    /// The last name of this path.
    pub fn leaf(&self) -> &[u8] {
        self.parts().last().unwrap_or_default()
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

/// Bytes that are not UTF-8 show as U+FFFD.
impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl std::fmt::Debug for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "\"{}\"", self.0.escape_ascii())
    }
}
