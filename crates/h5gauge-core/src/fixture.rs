//! Writes generated arrays, byte for byte the same each time.

use anyhow::Result;
use h5gauge_file::datatype::Padding;
use h5gauge_model::{Flow, Step, Workload};
use h5gauge_study::fixture::{Array, DATASET};
use h5gauge_study::remote::Generated;

use crate::ffi::{Allocation, Dataset, DatasetOptions, Datatype, File, Leaf, SpaceId, Values};
use crate::progress;

/// The bytes of a file that holds the array.
pub fn generate(array: &Array) -> Result<Vec<u8>> {
    progress::unwatched(|| write(array, Extras::default()))
}

/// The same array with one more filter, which counts decodes. The library's gzip cannot be replaced.
pub(crate) fn generate_counting_twin(array: &Array) -> Result<Vec<u8>> {
    progress::unwatched(|| write(array, Extras { counts_decodes: true, ..Extras::default() }))
}

/// With its space handed out as on disk, since where things lie is what a remote client pays for.
pub(crate) fn generate_for_a_bucket(file: &Generated<'_>) -> Result<Vec<u8>> {
    let Generated { array, variables, meta_block_bytes, page_bytes } = *file;
    let allocation = Some(Allocation { meta_block_bytes, page_bytes });
    progress::unwatched(|| write(array, Extras { variables, allocation, counts_decodes: false }))
}

#[derive(Default)]
struct Extras {
    counts_decodes: bool,
    /// Past the first, the arrays are numbered.
    variables: u64,
    allocation: Option<Allocation>,
}

fn write(
    array: &Array,
    Extras { counts_decodes, variables, allocation }: Extras,
) -> Result<Vec<u8>> {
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
    File::generate(array.format, allocation, |file| {
        let add = |name: &str| {
            let dataset = Dataset::create(file, name, &datatype, &space, &options)?;
            writes.replay(&mut |step| {
                if let Step::Read(selection) = step {
                    dataset.write(selection, &values)?;
                }
                Ok(Flow::Continue)
            })
        };
        let copy = array.deleted_copy.then_some("copy");
        copy.into_iter().chain([DATASET]).try_for_each(add)?;
        (2..=variables).try_for_each(|nth| add(&format!("{DATASET}{nth}")))?;
        copy.map_or(Ok(()), |name| file.delete(name))
    })
}
