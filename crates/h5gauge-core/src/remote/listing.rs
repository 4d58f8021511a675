//! h5py's loop over every key and attribute, call for call.

use std::collections::HashSet;

use anyhow::Result;
use h5gauge_file::{Link, LinkTarget, Name};
use h5gauge_model::Flow;
use h5gauge_model::remote::{Purpose, Tracer, Trail};

use super::logged::LoggedFile;
use crate::ffi::{Kind, Object};
use crate::{Origin, blame};

/// Opening an object or an attribute takes about as long as this many steps of a trail.
const STEPS_PER_OPENING: u64 = 32;

pub struct Listing {
    pub trail: Trail,
    /// Those that were listed, which are all unless the trail is extrapolated.
    pub objects: u64,
    pub attributes: u64,
    /// External links are not followed.
    pub external_links: u64,
}

/// A group that is being listed.
struct Open {
    group: Object,
    path: Name,
    /// The last comes first.
    links: Vec<Link>,
    /// Of the whole work, for each link.
    share: f64,
}

struct Lister {
    logged: LoggedFile,
    tracer: Tracer,
    file: u64,
    seen: HashSet<u64>,
    open: Vec<Open>,
    done: f64,
    objects: u64,
    attributes: u64,
}

/// Opens the file, and each object in it, and reads every attribute.
pub fn listing(origin: &Origin) -> Result<Listing> {
    let (logged, tracer) = LoggedFile::start(origin)?;
    let root = Object::at_path(&logged.opened.file, b"/")?;
    let mut lister = Lister {
        file: root.identity()?.file,
        logged,
        tracer,
        seen: HashSet::new(),
        open: Vec::new(),
        done: 0.0,
        objects: 0,
        attributes: 0,
    };
    lister.list(Name::root(), Ok(root), 1.0)?;
    let mut external_links = 0;
    while let Some(parent) = lister.open.last_mut() {
        let Some(Link { name, target, .. }) = parent.links.pop() else {
            lister.open.pop();
            continue;
        };
        let (path, share) = (parent.path.join(&name), parent.share);
        let is_own = matches!(target, LinkTarget::Hard(_) | LinkTarget::Soft(_));
        match is_own.then(|| parent.group.child(&name)) {
            // A soft link may dangle.
            Some(Err(_)) if matches!(target, LinkTarget::Soft(_)) => lister.done += share,
            Some(object) => lister.list(path, object, share)?,
            None => (external_links, lister.done) = (external_links + 1, lister.done + share),
        }
        lister.logged.report(Purpose::Metadata, &mut lister.tracer);
        let is_last = || lister.open.iter().all(|group| group.links.is_empty());
        if !is_last() && lister.tracer.reach(lister.done) == Flow::Stop {
            break;
        }
    }
    lister.logged.report(Purpose::Metadata, &mut lister.tracer);
    let Lister { tracer, objects, attributes, .. } = lister;
    Ok(Listing { trail: tracer.finish(), objects, attributes, external_links })
}

impl Lister {
    fn list(&mut self, path: Name, object: Result<Object>, share: f64) -> Result<()> {
        let listed = object.and_then(|object| Ok((self.look_at(&object)?, object)));
        let medium = &self.logged.opened.medium;
        let (mut links, group) =
            listed.map_err(|it| blame::for_reading(medium, Some(&path), it))?;
        links.reverse();
        match links.len() {
            0 => self.done += share,
            count => self.open.push(Open { group, path, links, share: share / count as f64 }),
        }
        Ok(())
    }

    /// Reads the attributes of an object that is new, and gives its links.
    fn look_at(&mut self, object: &Object) -> Result<Vec<Link>> {
        self.tracer.spend(STEPS_PER_OPENING);
        let identity = object.identity()?;
        if identity.file != self.file || !self.seen.insert(identity.address) {
            return Ok(Vec::new());
        }
        self.objects += 1;
        for name in object.attributes_as_h5py_lists()? {
            object.attribute(&name)?.read(&mut Vec::new())?;
            self.attributes += 1;
            self.tracer.spend(STEPS_PER_OPENING);
        }
        match object.kind() {
            Kind::Group => {
                object.links_as_h5py_lists(self.logged.opened.medium.source.len() as usize)
            }
            Kind::Dataset | Kind::Datatype => Ok(Vec::new()),
        }
    }
}
