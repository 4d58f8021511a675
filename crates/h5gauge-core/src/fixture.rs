//! Writes generated arrays, byte for byte the same each time.

use anyhow::Result;
use h5gauge_file::datatype::Padding;
use h5gauge_model::{Flow, Step, Workload};
use h5gauge_study::fixture::{Array, DATASET};

use crate::ffi::{Dataset, DatasetOptions, Datatype, File, Leaf, SpaceId, Values};
use crate::progress;

/// The bytes of a file that holds the array.
pub fn generate(array: &Array) -> Result<Vec<u8>> {
    progress::unwatched(|| write(array, false))
}

/// The same array with one more filter, which counts decodes. The library's gzip cannot be replaced.
pub(crate) fn generate_counting_twin(array: &Array) -> Result<Vec<u8>> {
    progress::unwatched(|| write(array, true))
}

fn write(array: &Array, counts_decodes: bool) -> Result<Vec<u8>> {
    let datatype = match array.number()? {
        Some(number) => Datatype::number(number)?,
        None => Datatype::string(None, Padding::NullTerminated, true)?,
    };
    let values = match array.number()? {
        Some(number) => Values::plain(datatype.describe()?, array.payload(number)?)?,
        None => {
            Values::of_leaves(datatype.describe()?, array.strings().into_iter().map(Leaf::Text))?
        }
    };
    let space = SpaceId::new(Some(&array.shape), &array.unlimited)?;
    let options = DatasetOptions {
        chunks: array.chunks.as_deref(),
        counts_decodes,
        shuffle: array.shuffle,
        gzip: array.gzip,
        fletcher32: array.fletcher32,
        unfiltered_edges: array.unfiltered_edges,
    };
    let writes = array.written_pattern()?;
    File::generate(array.format, |file| {
        let add = |name| {
            let dataset = Dataset::create(file, name, &datatype, &space, &options)?;
            writes.replay(&mut |step| {
                if let Step::Read(selection) = step {
                    dataset.write(selection, &values)?;
                }
                Ok(Flow::Continue)
            })
        };
        if !array.deleted_copy {
            return add(DATASET);
        }
        add("copy")?;
        add(DATASET)?;
        file.delete("copy")
    })
}
