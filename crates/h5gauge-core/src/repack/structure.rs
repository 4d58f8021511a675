//! Makes every object, link and attribute of the copy. The datasets are left empty.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::rewrite::Plan;
use h5gauge_file::{self as file, Body, FillValue, Format, LinkTarget, Name};

use super::source::{failed_at, name_bytes};
use super::{Job, Moved};
use crate::ffi::{Dataset, Datatype, Elements, File, Lead, Object};
use crate::source::Staged;

struct Builder<'a> {
    job: &'a Job<'a>,
    copy: &'a File,
    moved: Moved,
    /// Held open, since a type may be needed before anything keeps it in the file.
    types: HashMap<u64, Datatype>,
    /// Objects that are held open until a link keeps them, by their addresses in the source.
    unlinked: BTreeMap<u64, Object>,
    /// Attributes that wait until all that they might refer to has been made.
    deferred: Vec<(&'a file::Object, Vec<Name>)>,
}

/// The format in which to write an object: its own, short of what only HDF5 2.0 reads.
pub(super) fn format_for(object: &file::Object, plan: &Plan) -> Format {
    let is_asked = plan.newer_indexes
        && object.dataset().is_some_and(|it| plan.chunks_of(object, it).is_some());
    if is_asked || object.header.layout_version > Some(3) && !plan.indexes_first {
        Format::V110
    } else if object.header.version > 1 || plan.indexed_groups.contains(&object.address) {
        Format::V108
    } else {
        Format::Earliest
    }
}

pub(super) fn format_of_superblock(version: u8) -> Format {
    match version {
        0 | 1 => Format::Earliest,
        2 => Format::V108,
        _ => Format::V110,
    }
}

/// The root group is made with the superblock, and so in the same format.
pub(super) fn create(
    Job { source, plan, budget, .. }: &Job<'_>,
    staged: Rc<Staged>,
) -> Result<File> {
    let file = &source.description;
    let own =
        format_of_superblock(file.container.superblock.version).max(format_for(file.root(), plan));
    let format = if plan.indexes_first { own.min(Format::V108) } else { own };
    let copy =
        File::create_like(&source.reader.opened.file, staged, format, plan, budget.batch_bytes())?;
    copy.limit_metadata_cache(source.cache_for_names(budget.metadata_cache_bytes()))?;
    Ok(copy)
}

pub(super) fn copy(job: &Job<'_>, copy: &File) -> Result<Moved> {
    let file = &job.source.description;
    let (moved, types, unlinked) = (Moved::new(), HashMap::new(), BTreeMap::new());
    let mut builder = Builder { job, copy, moved, types, unlinked, deferred: Vec::new() };
    // Each linked object is made with the links of its first group, which comes before it.
    for object in &file.objects {
        builder.make_once(object)?;
        builder.add_links(object)?;
    }
    builder.unlinked.remove(&file.root().address);
    builder.unlinked.values().try_for_each(Object::keep_unlinked)?;
    for (object, names) in std::mem::take(&mut builder.deferred) {
        let made = Object::at_address(copy, builder.moved[&object.address])?;
        builder
            .add_attributes(object, &made, &names)
            .map_err(|error| cannot_copy(object, error))?;
    }
    Ok(builder.moved)
}

pub(super) fn cannot_copy(object: &file::Object, error: anyhow::Error) -> anyhow::Error {
    failed_at(&object.path, "cannot be copied", error)
}

impl<'a> Builder<'a> {
    fn add_links(&mut self, group: &file::Object) -> Result<()> {
        if group.links().is_empty() {
            return Ok(());
        }
        let source = self.job.source;
        let utf8 = source.reader.object(group.address)?.utf8_links()?;
        let made = Object::at_address(self.copy, self.moved[&group.address])?;
        let mut links: Vec<_> = group.links().iter().collect();
        links.sort_by_key(|link| link.creation_order);
        for link in links {
            let (target, _held) = match link.target {
                LinkTarget::Hard(address) => {
                    self.make_once(source.object(address)?)?;
                    (LinkTarget::Hard(self.moved[&address]), self.unlinked.remove(&address))
                }
                ref other => (other.clone(), None),
            };
            made.add_link(self.copy, &link.name, utf8.contains(&link.name), &target).map_err(
                |error| failed_at(&group.path.join(&link.name), "cannot be linked", error),
            )?;
        }
        Ok(())
    }

    fn make_once(&mut self, object: &'a file::Object) -> Result<()> {
        if self.moved.contains_key(&object.address) {
            return Ok(());
        }
        self.job.meter.add(0)?;
        let made = self.make_bare(object).and_then(|made| {
            self.moved.insert(object.address, made.identity()?.address);
            self.dress(object, &made).map(|()| made)
        });
        self.unlinked.insert(object.address, made.map_err(|error| cannot_copy(object, error))?);
        Ok(())
    }

    fn make_bare(&mut self, object: &file::Object) -> Result<Object> {
        let Job { source, plan, .. } = self.job;
        let (original, format) = (source.reader.object(object.address)?, format_for(object, plan));
        self.copy.write_in(format)?;
        match &object.body {
            _ if object.address == source.description.root().address => {
                Object::at_path(self.copy, b"/")
            }
            Body::Group(_) => {
                let room = if format == Format::Earliest { name_bytes(object) } else { 0 };
                self.copy.group_like(&original, room)
            }
            Body::Datatype(_) => {
                let made = self.copy.datatype_like(&original)?;
                self.types.entry(object.address).or_insert(made).as_object()
            }
            Body::Dataset(described) => {
                self.make_dataset(object, &Dataset::of(original)?, described)
            }
        }
    }

    fn make_dataset(
        &mut self,
        object: &file::Object,
        original: &Dataset,
        described: &file::Dataset,
    ) -> Result<Object> {
        let (Job { source, plan, .. }, copy) = (self.job, self.copy);
        let datatype = self.type_like(original.stored_type())?;
        let create = |fill: Option<&Elements<'_>>| {
            copy.write_in(format_for(object, plan))?;
            let change = plan.changes.get(&object.address);
            copy.dataset_like(
                (original, described),
                (&datatype, fill),
                change,
                plan.allocates_late(),
            )
        };
        let has_fill = matches!(described.creation.fill.value, FillValue::Set(_));
        if !has_fill || !described.datatype.holds_references() {
            return create(None);
        }
        // MATLAB fills its cell arrays with a reference to an empty matrix.
        original.with_fill(|mut fill| {
            let (file, mut leads) = (&source.reader.opened.file, Vec::new());
            fill.each_lead(file, |lead| leads.push(lead))?;
            for lead in leads {
                if let Lead::To(address) = lead
                    && let Ok(target) = source.object(address)
                {
                    self.make_once(target)?;
                }
            }
            fill.retarget((file, copy), &self.moved)?;
            create(Some(&fill))
        })
    }

    /// A committed type becomes the copy's own, which is made now if need be.
    fn type_like(&mut self, original: &Datatype) -> Result<Datatype> {
        let Some(address) = original.address()? else { return original.duplicate() };
        self.make_once(self.job.source.object(address)?)?;
        Ok(self.types[&address].as_object()?.into_datatype())
    }

    /// Attributes that are written at once lie together with their object's header.
    fn dress(&mut self, object: &'a file::Object, made: &Object) -> Result<()> {
        let original = self.job.source.reader.object(object.address)?;
        if object.header.has_comment {
            made.set_comment(&original.comment()?)?;
        }
        let refers = |name: &Name| {
            let found = object.attributes.binary_search_by(|it| it.name.cmp(name));
            found.is_ok_and(|nth| object.attributes[nth].datatype.holds_references())
        };
        let mut names = original.attributes_in_order()?;
        if let Some(first) = names.iter().position(refers) {
            self.deferred.push((object, names.split_off(first)));
        }
        self.add_attributes(object, made, &names)
    }

    fn add_attributes(
        &mut self,
        object: &file::Object,
        made: &Object,
        names: &[Name],
    ) -> Result<()> {
        let reader = &self.job.source.reader;
        let (original, mut buffer) = (reader.object(object.address)?, Vec::new());
        for name in names {
            let attribute = original.attribute(name)?;
            let datatype = self.type_like(attribute.stored_type())?;
            self.copy.write_in(format_for(object, self.job.plan))?;
            let mut values = attribute.read(&mut buffer)?;
            values.retarget((&reader.opened.file, self.copy), &self.moved)?;
            made.add_attribute_like((name, &attribute), &datatype, &values)?;
        }
        Ok(())
    }
}
