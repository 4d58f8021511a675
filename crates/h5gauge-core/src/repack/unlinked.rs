//! Finds the objects that no link leads to: nameless types, and the targets of references.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};
use h5gauge_file::{self as file, FillValue, Name};

use super::pieces::Pieces;
use super::source::failed_at;
use super::{Budget, Source, indirect};
use crate::ffi::{Elements, Lead};
use crate::walk::walk_from;

/// Where one object's types and references lead.
#[derive(Default)]
struct Leads {
    addresses: BTreeSet<u64>,
    some_dangle: bool,
    some_lead_away: bool,
}

/// False for one that [`Source::add_unlinked`] has found, whose made-up name no path can open.
pub fn is_linked(object: &file::Object) -> bool {
    object.path.0.starts_with(b"/")
}

impl Source {
    /// Adds them to the description. It reads every reference, and refuses those that cannot be moved.
    pub fn add_unlinked(&mut self, budget: &Budget) -> Result<()> {
        let mut known: HashSet<u64> = self.holdings.keys().copied().collect();
        let (mut vacant, mut next) = (HashSet::new(), 0);
        while let Some(object) = self.description.objects.get(next) {
            let path = object.path.clone();
            let mut leads = self
                .leads_of(object, budget)
                .map_err(|error| failed_at(&path, "cannot be copied", error))?;
            for address in leads.addresses {
                if !known.contains(&address) && !vacant.contains(&address) {
                    self.adopt(address, &mut known);
                }
                if !known.contains(&address) {
                    vacant.insert(address);
                    leads.some_dangle = true;
                }
            }
            self.dangling.extend(leads.some_dangle.then_some(path));
            next += 1;
        }
        let cache_bytes = self.cache_for_names(budget.metadata_cache_bytes());
        self.reader.opened.file.limit_metadata_cache(cache_bytes)
    }

    /// Does nothing unless a whole object lies there. The target of a reference may have been deleted.
    fn adopt(&mut self, address: u64, known: &mut HashSet<u64>) {
        let name = Name::from(&*format!("(unlinked object at {address})"));
        let (mut objects, mut visited) = (Vec::new(), vec![address]);
        let walked = walk_from(&self.reader.opened, (name, address), known, |found| {
            visited.extend(found.links.iter().filter_map(|link| match link.target {
                file::LinkTarget::Hard(child) => Some(child),
                _ => None,
            }));
            objects.push(Self::survey(&self.reader, found)?);
            Ok(())
        });
        match walked {
            Ok(()) => self.add(objects),
            Err(_) => {
                visited.retain(|address| !self.holdings.contains_key(address));
                visited.iter().for_each(|address| _ = known.remove(address));
            }
        }
    }

    fn leads_of(&self, described: &file::Object, budget: &Budget) -> Result<Leads> {
        let (mut leads, object) = (Leads::default(), self.reader.object(described.address)?);
        for file::Attribute { name, datatype, .. } in &described.attributes {
            let attribute = object.attribute(name)?;
            leads.addresses.extend(attribute.stored_type().address()?);
            if datatype.holds_references() {
                leads.add(self, &mut attribute.read(&mut Vec::new())?)?;
            }
        }
        if let Some(dataset) = described.dataset() {
            let pieces = Pieces::open(&self.reader, described.address, dataset)?;
            leads.addresses.extend(pieces.dataset.stored_type().address()?);
            if dataset.datatype.holds_references() {
                self.leads_of_values(&pieces, described.address, budget, &mut leads)?;
            }
        }
        ensure!(
            !leads.some_lead_away,
            "it holds references of HDF5 1.12's kind that lead to another file, or to nothing"
        );
        Ok(leads)
    }

    fn leads_of_fill(&self, pieces: &Pieces<'_>) -> Result<Leads> {
        let (mut leads, dataset) = (Leads::default(), pieces.described);
        match dataset.creation.fill.value {
            _ if !dataset.datatype.holds_references() => {}
            FillValue::Set(_) => pieces.dataset.with_fill(|mut it| leads.add(self, &mut it))?,
            FillValue::SetInHeap => {
                bail!("its fill value holds references that the library cannot hand out")
            }
            FillValue::Zeros | FillValue::Undefined => {}
        }
        Ok(leads)
    }

    fn leads_of_values(
        &self,
        pieces: &Pieces<'_>,
        address: u64,
        budget: &Budget,
        leads: &mut Leads,
    ) -> Result<()> {
        let fill = self.leads_of_fill(pieces)?;
        // What a fill value leads to is made before its dataset, and so must wait for no other.
        let waits = |target: &u64| {
            let Some(dataset) = self.object(*target).ok().and_then(|it| it.dataset()) else {
                return false;
            };
            let fill =
                Pieces::open(&self.reader, *target, dataset).and_then(|it| self.leads_of_fill(&it));
            !fill.is_ok_and(|fill| fill.addresses.is_empty())
        };
        ensure!(
            !fill.addresses.iter().any(waits),
            "its fill value refers to a dataset whose own is a reference"
        );
        leads.addresses.extend(fill.addresses);
        // The plan refuses a dataset with a missing filter, in better words.
        if self.holding(address).missing_filter.is_some() {
            return Ok(());
        }
        pieces.regions()?.into_iter().try_for_each(|region| {
            indirect::read(pieces, region, budget, &mut |_, mut values| {
                leads.add(self, &mut values)
            })
        })
    }
}

impl Leads {
    fn add(&mut self, source: &Source, values: &mut Elements<'_>) -> Result<()> {
        values.each_lead(&source.reader.opened.file, |lead| match lead {
            Lead::Null => {}
            Lead::To(address) => _ = self.addresses.insert(address),
            Lead::Nowhere => self.some_dangle = true,
            Lead::Away => self.some_lead_away = true,
        })
    }
}
