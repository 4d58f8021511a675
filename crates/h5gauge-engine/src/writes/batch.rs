//! Python that holds slices, and writes them a block at a time. Used wrongly, it raises an error.

use h5gauge_model::text;
use h5gauge_model::writes::{Blocks, Writing};

use super::place::{Place, tuple};
use crate::language::Language;

/// The class, and its use on this dataset. `None` outside Python, and if some write is less than a whole slice.
pub(super) fn code(
    place: &Place<'_>,
    Blocks { axis, length, ends }: &Blocks,
) -> Option<[String; 2]> {
    let Writing { dataset, outline, .. } = place.writing;
    let mut slice: Vec<_> = ends.iter().map(|(first, last)| last - first + 1).collect();
    let is_whole = |nth: usize| nth == *axis || outline.widest[nth] == slice[nth];
    if matches!(place.language, Language::C | Language::Rust) || !(0..slice.len()).all(is_whole) {
        return None;
    }
    slice.remove(*axis);
    let index = |along: &str| {
        let axes = ends.iter().zip(dataset.geometry.shape()).enumerate();
        let each = axes.map(|(nth, ((first, last), whole))| match nth == *axis {
            true => along.to_owned(),
            false if last - first + 1 == *whole => ":".into(),
            false => format!("{first}:{}", last + 1),
        });
        text::joined(each, ", ").trim_end_matches(", :").to_owned()
    };
    // A masked value must stay masked, and a tuple must become a record.
    let (opened, arrays, copy) = match place.is_netcdf() {
        true => (format!("nc[{}]", place.variable()), "np.ma", "np.ma.array(values, copy=True)"),
        false => (
            format!("f[{}]", place.in_python()),
            "np",
            "np.array(values, self.dset.dtype if self.dset.dtype.names else None)",
        ),
    };
    let takes_several = outline.widest[*axis] > 1;
    let (name, shape) = (name_for(place.dataset), tuple(&slice));
    let mut lines = vec![format!(
        "class Batch:
    def __init__(self, dset, shape, length):
        self.dset, self.shape, self.length = dset, shape, length
        self.held, self.end = [], 0
    def put(self, i, values):
        if i < self.end:
            raise IndexError(\"i must rise from 0: count the slices yourself\")
        if i > self.end:
            self.store()
        self.held.append({copy}.reshape(self.shape))
        self.end = i + 1
        if self.end % self.length == 0:
            self.store()"
    )];
    lines.extend(takes_several.then(|| {
        format!(
            "    def put_range(self, i, j, values):
        for k, one in zip(range(i, j), np.moveaxis({copy}, {axis}, 0), strict=True):
            self.put(k, one)"
        )
    }));
    lines.push("    def store(self):\n        if self.held:".into());
    lines.extend((outline.resizes > 0 && !place.is_netcdf()).then(|| {
        format!("            self.dset.resize(max(self.end, self.dset.shape[{axis}]), axis={axis})")
    }));
    lines.push(format!(
        "            self.dset[{}] = {arrays}.stack(self.held, axis={axis})\n            self.held = []",
        index("self.end - len(self.held):self.end")
    ));
    let flushes = outline.flushes + outline.reopenings > 0;
    lines.extend(flushes.then(|| format!("            {}", place.flush())));
    let (call, along) = if takes_several { ("put_range(i, j", "i:j") } else { ("put(i", "i") };
    let usage = format!(
        "{name} = Batch({opened}, {shape}, {length})
# In the loop, {name}.{call}, values) replaces the write to [{}], and its resize and flush.
# After the loop, call {name}.store().",
        index(along)
    );
    Some([lines.join("\n"), usage])
}

/// A name of its own, since a program may paste this for several datasets.
fn name_for(dataset: &[u8]) -> String {
    let letter = |byte: &u8| if byte.is_ascii_alphanumeric() { char::from(*byte) } else { '_' };
    let path: String = dataset.iter().map(letter).collect();
    format!("batch_{}", path.trim_start_matches('_'))
}
