//! Compares the copy, opened afresh, with the source.
//!
//! The writer says only which object became which. Since the roots must match, and every link and
//! reference must match too, a wrong word from it cannot pass.

mod values;

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};
use h5gauge_file::header::Header;
use h5gauge_file::rewrite::Holding;
use h5gauge_file::{self as file, Body, Format, Link, LinkTarget, Name};
use h5gauge_model::text::printable;

use super::source::{Reader, failed_at};
use super::structure::format_of_superblock;
use super::{Job, Moved};
use crate::ffi::{Datatype, Elements, Object};
use crate::source::Parsed;

struct Proof<'a> {
    job: &'a Job<'a>,
    copy: &'a Reader,
    moved: &'a Moved,
    /// The addresses of the copy's objects.
    made: HashSet<u64>,
    /// The newest format that the copy may use.
    newest: Format,
}

fn same(holds: bool, what: &str) -> Result<()> {
    ensure!(holds, "the copy differs in {what}");
    Ok(())
}

/// Says what the copy stores of each dataset.
pub(super) fn prove(job: &Job<'_>, copy: &Reader, moved: &Moved) -> Result<HashMap<u64, Holding>> {
    let file = &job.source.description;
    let formats = file.objects.iter().map(|object| object.header.oldest_reader());
    let superblock = format_of_superblock(file.container.superblock.version);
    let newest = formats.chain([job.plan.oldest_reader()]).fold(superblock, Format::max);
    let proof = Proof { job, copy, moved, made: moved.values().copied().collect(), newest };
    let cache_bytes = job.source.cache_for_names(job.budget.metadata_cache_bytes());
    copy.opened.file.limit_metadata_cache(cache_bytes)?;

    let failed = |path, error| failed_at(path, "fails the proof, so no copy was kept", error);
    proof.container().map_err(|error| failed(&file.root().path, error))?;
    let mut holdings = HashMap::new();
    for object in &file.objects {
        let holding = proof.object(object).map_err(|error| failed(&object.path, error))?;
        holdings.extend(holding.map(|holding| (object.address, holding)));
        job.meter.add(0)?;
    }
    if job.plan.indexes_first {
        values::check_indexes_come_first(&proof)
            .map_err(|error| failed(&file.root().path, error))?;
    }
    Ok(holdings)
}

impl Proof<'_> {
    fn container(&self) -> Result<()> {
        let (file, superblock) =
            (&self.job.source.description, &self.copy.opened.medium.superblock);
        same(self.made.len() == file.objects.len(), "the number of its objects")?;
        let root = Object::at_path(&self.copy.opened.file, b"/")?.identity()?.address;
        same(self.moved.get(&file.root().address) == Some(&root), "its root")?;
        same(format_of_superblock(superblock.version) <= self.newest, "the readers that it needs")?;
        same(
            superblock.addressing.base == file.container.superblock.addressing.base,
            "its user block",
        )?;
        self.job.source.reader.each_user_block_part(|offset, bytes| {
            let mut copied = vec![0; bytes.len()];
            self.copy.bytes.read_exact_at(&mut copied, offset)?;
            same(copied == bytes, "its user block")
        })
    }

    fn object(&self, object: &file::Object) -> Result<Option<Holding>> {
        let (address, medium) = (self.moved[&object.address], &self.copy.opened.medium);
        let (old, new) =
            (self.job.source.reader.object(object.address)?, self.copy.object(address)?);
        let header = Header::read(&Parsed(&*medium.source), medium.superblock.addressing, address);
        same(
            header.is_some_and(|it| it.oldest_reader() <= self.newest),
            "the readers that it needs",
        )?;
        same(old.kind() == new.kind(), "what kind of object this is")?;
        same(old.tracking()? == new.tracking()?, "whether creation order is tracked")?;
        same(old.comment()? == new.comment()?, "its comment")?;
        self.attributes(&old, &new)?;
        match &object.body {
            Body::Group(links) => self.links(links, &old, &new).map(|()| None),
            Body::Datatype(_) => {
                self.types(&old.into_datatype(), &new.into_datatype(), "its type").map(|()| None)
            }
            Body::Dataset(described) => values::compare(self, object.address, described).map(Some),
        }
    }

    fn links(&self, links: &[Link], old: &Object, new: &Object) -> Result<()> {
        fn in_order(mut links: Vec<Link>) -> Vec<(Name, LinkTarget)> {
            links.sort_by(|a, b| (a.creation_order, &a.name).cmp(&(b.creation_order, &b.name)));
            links.into_iter().map(|link| (link.name, link.target)).collect()
        }
        let mut expected = links.to_vec();
        for link in &mut expected {
            if let LinkTarget::Hard(address) = &mut link.target {
                *address = self.moved[address];
            }
        }
        same(in_order(expected) == in_order(new.links(usize::MAX)?), "its links")?;
        same(old.utf8_links()? == new.utf8_links()?, "the encoding of its links' names")
    }

    fn attributes(&self, old: &Object, new: &Object) -> Result<()> {
        let names = |object: &Object| {
            let mut names = object.attribute_names()?;
            if object.tracking()?.orders_attributes() {
                names.sort_by_key(|(_, order)| *order);
            }
            anyhow::Ok(names.into_iter().map(|(name, _)| name).collect::<Vec<_>>())
        };
        let (expected, mut buffer) = (names(old)?, Vec::new());
        same(expected == names(new)?, "the names of its attributes")?;
        for name in expected {
            let what = format!("the attribute {}", printable(&name.to_string()));
            let (old, new) = (old.attribute(&name)?, new.attribute(&name)?);
            self.types(old.stored_type(), new.stored_type(), &what)?;
            same(
                old.space() == new.space() && old.has_utf8_name()? == new.has_utf8_name()?,
                &what,
            )?;
            let expected = self.digest_of_source(old.read(&mut buffer)?)?;
            same(expected == self.digest_of_copy(new.read(&mut buffer)?)?, &what)?;
        }
        Ok(())
    }

    fn types(&self, old: &Datatype, new: &Datatype, what: &str) -> Result<()> {
        let expected = old.address()?.and_then(|address| self.moved.get(&address).copied());
        same(old.equals(new)? && expected == new.address()?, what)
    }

    fn digest_of_source(&self, mut values: Elements<'_>) -> Result<u128> {
        values.digest(&self.job.source.reader.opened.file, &|address| {
            self.moved.get(&address).copied()
        })
    }

    fn digest_of_copy(&self, mut values: Elements<'_>) -> Result<u128> {
        values.digest(&self.copy.opened.file, &|address| self.made.get(&address).copied())
    }
}
