//! The file to be copied, and what is learnt of it before any work.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use h5gauge_file::rewrite::Holding;
use h5gauge_file::{self as file, Description, Name, Unreadable, Writer};
use h5gauge_model::text::printable;

use crate::chunks::each_chunk;
use crate::ffi::{Dataset, Object, first_missing};
use crate::header_attributes::Shortcut;
use crate::open::Opened;
use crate::walk::{Found, find_dataset, walk};
use crate::{Origin, VALUE_LEAVES, blame, describe, writers};

const USER_BLOCK_PART: u64 = 1 << 20;
/// About what a link takes in an indexed group, beside its name.
const INDEXED_LINK_BYTES: usize = 40;

/// A file that the library has open, and whose bytes any thread can read.
pub(super) struct Reader {
    pub(super) opened: Opened,
    pub(super) bytes: fs::File,
}

pub struct Source {
    pub description: Description,
    pub(super) holdings: HashMap<u64, Holding>,
    /// Objects with references that lead to nothing.
    pub dangling: Vec<Name>,
    pub path: PathBuf,
    pub(super) reader: Reader,
    /// Where in the description each address is.
    positions: HashMap<u64, usize>,
    stamp: Option<Stamp>,
}

/// Differs once a file has been written to, or another has taken its name.
#[derive(PartialEq, Eq)]
struct Stamp([u64; 3], [i64; 4]);

impl Stamp {
    fn of(it: Metadata) -> Self {
        Self(
            [it.dev(), it.ino(), it.len()],
            [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()],
        )
    }
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Ok(Self { opened: Origin::Path(path.into()).open()?, bytes: fs::File::open(path)? })
    }

    pub(super) fn object(&self, address: u64) -> Result<Object> {
        Object::at_address(&self.opened.file, address)
    }

    pub(super) fn dataset(&self, address: u64) -> Result<Dataset> {
        Dataset::of(self.object(address)?)
    }

    fn holding_of(&self, object: &file::Object) -> Result<Holding> {
        match object.dataset() {
            Some(described) => self.holding(&self.dataset(object.address)?, described),
            None => Ok(Holding::default()),
        }
    }

    pub(super) fn holding(&self, dataset: &Dataset, described: &file::Dataset) -> Result<Holding> {
        let creation = &described.creation;
        let missing = first_missing(&creation.filters);
        let mut holding =
            Holding { missing_filter: missing.map(|it| it.full_name()), ..Holding::default() };
        if let Some(shape) = &creation.chunks {
            each_chunk(&self.opened, dataset, shape, |chunk| {
                holding.stored_bytes += chunk.bytes;
                holding.chunks += 1;
                holding.largest_chunk_bytes = holding.largest_chunk_bytes.max(chunk.bytes);
                Ok(())
            })?;
            holding.index_bytes = dataset.object().sizes(true)?.index;
        } else if !creation.is_external() {
            holding.stored_bytes = dataset.stored_bytes();
        }
        Ok(holding)
    }

    pub(super) fn each_user_block_part(
        &self,
        mut each: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let length = self.opened.medium.superblock.addressing.base;
        (0..length).step_by(USER_BLOCK_PART as usize).try_for_each(|offset| {
            let mut part = vec![0; USER_BLOCK_PART.min(length - offset) as usize];
            self.bytes.read_exact_at(&mut part, offset)?;
            each(offset, &part)
        })
    }
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut source, mut objects) = (Self::empty(path)?, Vec::new());
        walk(&source.reader.opened, |found| {
            objects.push(Self::survey(&source.reader, found)?);
            Ok(())
        })?;
        source.add(objects);
        Ok(source)
    }

    /// Knows of these datasets alone, which is enough to try filters on them.
    pub fn with_only(path: &Path, objects: &[&file::Object]) -> Result<Self> {
        let mut source = Self::empty(path)?;
        let known = objects.iter().map(|it| Ok(((*it).clone(), source.reader.holding_of(it)?)));
        source.add(known.collect::<Result<_>>()?);
        Ok(source)
    }

    fn empty(path: &Path) -> Result<Self> {
        let stamp = path.metadata().ok().map(Stamp::of);
        let reader = Reader::open(path)?;
        let container = describe::container(&reader.opened)
            .map_err(|error| blame::for_reading(&reader.opened.medium, None, error))?;
        Ok(Self {
            description: Description { container, objects: Vec::new() },
            holdings: HashMap::new(),
            dangling: Vec::new(),
            path: path.into(),
            reader,
            positions: HashMap::new(),
            stamp,
        })
    }

    /// Before a rewrite, even a writer that takes no lock and leaves no mark is worth the search.
    pub fn writer(&self) -> Option<Writer> {
        let container = &self.description.container;
        let unannounced =
            || Writer::of(&container.superblock, false, writers::process_writing(&self.path));
        container.writer.clone().or_else(unannounced)
    }

    pub(super) fn survey(reader: &Reader, found: Found) -> Result<(file::Object, Holding)> {
        let shortcut = &mut Shortcut::new(&reader.opened.medium);
        let object = describe::object(found, VALUE_LEAVES, shortcut)?;
        let holding = reader.holding_of(&object)?;
        Ok((object, holding))
    }

    pub(super) fn add(&mut self, objects: Vec<(file::Object, Holding)>) {
        for (object, holding) in objects {
            self.positions.insert(object.address, self.description.objects.len());
            self.holdings.insert(object.address, holding);
            self.description.objects.push(object);
        }
    }

    /// The address of the dataset that a user has named, by any of its names.
    pub fn find_dataset(&self, name: &[u8]) -> Result<u64> {
        Ok(find_dataset(&self.reader.opened, name)?.1.identity()?.address)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        path.metadata().ok().map(Stamp::of).is_some_and(|stamp| Some(stamp) == self.stamp)
    }

    pub fn object(&self, address: u64) -> Result<&file::Object> {
        let position = self.positions.get(&address).context("an object has not been described")?;
        Ok(&self.description.objects[*position])
    }

    pub fn holding(&self, address: u64) -> &Holding {
        &self.holdings[&address]
    }

    /// A metadata cache that holds all the links of the widest group, and `bytes` more.
    pub(super) fn cache_for_names(&self, bytes: usize) -> usize {
        let of_group = |it: &file::Object| name_bytes(it) + it.links().len() * INDEXED_LINK_BYTES;
        let widest = self.description.objects.iter().map(of_group).max().unwrap_or(0);
        bytes + widest
    }

    pub(super) fn check_unchanged(&self) -> Result<()> {
        ensure!(
            self.is_at(&self.path),
            "it changed while it was being copied, so no copy was kept. Try again when nothing is writing it"
        );
        Ok(())
    }
}

/// What a group's links take in an old-style heap, which pads each string and starts with an empty one.
pub(super) fn name_bytes(group: &file::Object) -> usize {
    let padded = |name: &Name| (name.0.len() + 1).next_multiple_of(8);
    let of_link = |link: &file::Link| match &link.target {
        file::LinkTarget::Soft(path) => padded(&link.name) + padded(path),
        _ => padded(&link.name),
    };
    8 + group.links().iter().map(of_link).sum::<usize>()
}

/// Says at which object a step failed.
pub(super) fn failed_at(path: &Name, step: &str, error: Error) -> Error {
    match error.downcast_ref() {
        Some(Unreadable::Damaged { object: None, evidence }) => {
            Unreadable::Damaged { object: Some(path.to_string()), evidence: evidence.clone() }
                .into()
        }
        _ => error.context(format!("{} {step}", printable(&path.to_string()))),
    }
}
