//! Studies of attributes, and the fixtures that `cargo xtask interop` shows to other readers.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use h5gauge_study::attrs::{
    self, Base, Encoding, Observation, Observations, Seen, Verdict, WrittenProbe,
};
use h5gauge_study::{Blame, Problem, Source, Spec, sha256};

use super::each_case;
use crate::attrs::generate;
use crate::hdf5_version;

pub(super) fn observe(spec: &attrs::Spec) -> Result<Observations, Problem> {
    let observe = |case: &Encoding| {
        let (image, facts) = generate(case, &case.plan()?).at("id")?;
        Observation::of(case, sha256(image), &facts)
    };
    each_case(&spec.cases, observe).map(Observations::new)
}

pub(super) fn write_probes(studies: &[Source], folder: &Path) -> Result<Vec<WrittenProbe>> {
    let mut encodings = attrs::probes();
    for source in studies {
        if let Spec::Attributes(spec) = Spec::parse(source)? {
            encodings.extend(spec.cases.into_iter().filter(|case| !case.predict));
        }
    }
    let write = |(nth, encoding): (usize, &Encoding)| {
        let plan = encoding.plan().map_err(|problem| anyhow!("{problem:?}"))?;
        // This fails unless the linked library reads the values back, which is its observation.
        let (image, facts) = generate(encoding, &plan)?;
        let file = format!("{nth:03}.h5");
        std::fs::write(folder.join(&file), &image)?;
        anyhow::Ok(WrittenProbe {
            id: encoding.id.clone(),
            file,
            sha256: sha256(image),
            rule: facts.rule(),
            object: facts.object,
            name: facts.name,
            number_bytes: match plan.base {
                Base::Number(number) => Some(number.bytes),
                Base::LongDouble => Some(16),
                _ => None,
            },
            members: if let Base::Enum(members) = plan.base { members } else { Vec::new() },
            values: plan.values,
            linked: (
                format!("HDF5 {}, as linked into h5gauge", hdf5_version()),
                Seen { verdict: Verdict::Ok, shown: "as stored".into() },
            ),
        })
    };
    encodings
        .iter()
        .enumerate()
        .map(|probe| write(probe).with_context(|| probe.1.id.clone()))
        .collect()
}
