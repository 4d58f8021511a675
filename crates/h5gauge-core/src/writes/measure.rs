//! One run of a script, on a new dataset.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use h5gauge_file::datatype::Padding;
use h5gauge_file::rewrite::Recipe;
use h5gauge_file::{Element, Format, Number};
use h5gauge_model::writes::{Manner, Op, Script};
use h5gauge_model::{Flow, Reopen, Selection, Span, mix};

use crate::ffi::{Dataset, Datatype, File, Reading, SpaceId};
use crate::progress;
use crate::source::{Scratch, Transfer};

const DATASET: &[u8] = b"data";
/// Values are seeded whole numbers below this, which compress about as measurements do.
const LEVELS: u64 = 1000;

/// The dataset that a script is measured on.
#[derive(Clone)]
pub struct Bench {
    pub chunk: Vec<u64>,
    pub element: Element,
    pub recipe: Recipe,
    /// The axes that are resized.
    pub unlimited: Vec<usize>,
    pub fills: bool,
    pub format: [Format; 2],
    pub swmr: bool,
}

pub struct Measured {
    pub raw_writes: u64,
    pub raw_reads: u64,
    /// Empty unless the run was traced.
    pub transfers: Vec<Transfer>,
    pub(super) file: Vec<u8>,
}

/// Appends the elements for a selection, in the order in which the library takes them.
type Values<'a> = &'a mut dyn FnMut(&Selection, &mut Vec<u8>) -> Result<()>;

impl Bench {
    pub fn new(chunk: &[u64], element: Element, recipe: Recipe, append: Option<usize>) -> Self {
        let (unlimited, format) = (Vec::from_iter(append), [Format::V110; 2]);
        Self { chunk: chunk.into(), element, recipe, unlimited, fills: true, format, swmr: false }
    }

    /// `wrote` is called before each write.
    pub fn measure(
        &self,
        script: &dyn Script,
        wrote: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Measured> {
        let (number, mut nth) = (self.element.name.parse::<Number>().ok(), 0);
        let mut values = |selection: &Selection, out: &mut Vec<u8>| {
            for _ in 0..selection.elements() {
                nth += 1;
                let level = mix(nth) % LEVELS;
                match number {
                    Some(number) => number.encode(level.into(), level as f64, out),
                    None => out.extend(
                        level.to_le_bytes().into_iter().cycle().take(self.element.bytes as usize),
                    ),
                }
            }
            wrote()
        };
        progress::unwatched(|| self.run(script, Scratch::default(), &mut values))
    }

    /// Writes the caller's values, and keeps what each request carries.
    pub fn trace(&self, script: &dyn Script, values: Values<'_>) -> Result<Measured> {
        let scratch = Scratch { log: Some(RefCell::default()), ..Scratch::default() };
        progress::unwatched(|| self.run(script, scratch, values))
    }

    fn create(&self, scratch: &Rc<Scratch>, shape: &[u64]) -> Result<File> {
        let bytes = self.element.bytes as usize;
        let datatype = match self.element.name.parse() {
            Ok(number) => Datatype::number(number)?,
            Err(_) => Datatype::string(Some(bytes), Padding::Nulls, false)?,
        };
        // The library allows a chunk to be longer than its axis only if that can grow.
        let can_grow =
            |axis: &usize| self.unlimited.contains(axis) || self.chunk[*axis] > shape[*axis];
        let space = SpaceId::new(Some(shape), &Vec::from_iter((0..shape.len()).filter(can_grow)))?;
        let file = File::create_scratch(scratch.clone(), self.format)?;
        let layout = (&self.chunk[..], &self.recipe.filters(bytes)[..]);
        file.add_dataset(DATASET, (&datatype, &space), layout, self.fills)?;
        Ok(file)
    }

    fn run(&self, script: &dyn Script, scratch: Scratch, values: Values<'_>) -> Result<Measured> {
        let scratch = Rc::new(scratch);
        let (mut open, mut buffer, mut reading) = (None, Vec::new(), Reading::default());
        script.replay(&mut |op| {
            match (op, &mut open) {
                (Op::Open { shape, cache, after }, open) => {
                    let (mut file, stays_open) = match open.take() {
                        Some((file, dataset)) => {
                            drop::<Dataset>(dataset);
                            (file, *after == Some(Reopen::Dataset))
                        }
                        None => (self.create(&scratch, shape)?, !self.swmr),
                    };
                    if !stays_open {
                        file.close()?;
                        file = File::open_scratch(scratch.clone(), self.format, self.swmr)?;
                    }
                    let dataset = Dataset::open(&file, DATASET, cache)?;
                    *open = Some((file, dataset));
                }
                (Op::Write(selection, Manner::Plain), Some((_, dataset))) => {
                    buffer.clear();
                    values(selection, &mut buffer)?;
                    let lengths = match selection {
                        Selection::Slab(spans) => spans.iter().map(Span::elements).collect(),
                        scattered => vec![scattered.elements()],
                    };
                    dataset.write_block(selection, &lengths, &buffer)?;
                }
                (Op::Read(selection), Some((_, dataset))) => {
                    _ = dataset.read(selection, &mut reading)?
                }
                (Op::Resize(shape), Some((_, dataset))) => dataset.resize(shape)?,
                (Op::Flush, Some((file, _))) => file.flush()?,
                _ => bail!("only plain writes to an open dataset can be measured"),
            }
            scratch.op.update(|op| op + 1);
            Ok(Flow::Continue)
        })?;
        let (file, dataset) = open.context("the dataset is never opened")?;
        drop(dataset);
        file.close()?;
        let scratch = Rc::into_inner(scratch).context("the scratch file could not be closed")?;
        Ok(Measured {
            raw_writes: scratch.raw_writes.get(),
            raw_reads: scratch.raw_reads.get(),
            transfers: scratch.log.map(RefCell::into_inner).unwrap_or_default(),
            file: scratch.file.into_bytes(),
        })
    }
}
