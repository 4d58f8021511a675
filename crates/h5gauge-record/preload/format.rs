//! The trace format, shared by the writer and the reader. `docs/record.md` describes it.
#![allow(dead_code, reason = "the writer and the reader each use their half")]

pub(crate) const MAGIC: &[u8; 14] = b"h5gauge trace\n";
pub(crate) const VERSION: u8 = 1;
/// The header is the magic, the version, and a byte that is set if any process lost records.
pub(crate) const LOST_AT: usize = MAGIC.len() + 1;
pub(crate) const HEADER_BYTES: usize = LOST_AT + 1;

/// A block starts with its process (u64), its capacity (u32) and the bytes used (u32).
pub(crate) const BLOCK_HEADER_BYTES: usize = 16;
/// The "process" of the block that ends a finished trace.
pub(crate) const END: u64 = u64::MAX;
/// The "process" of a block of [`totals`]. It claims to use no bytes, so older readers pass over it.
pub(crate) const TOTALS: u64 = u64::MAX - 1;
/// While a program runs, blocks are whole pages, so that each can be mapped.
pub(crate) const PAGE: usize = 4096;

/// Names the trace of the `h5gauge` that runs inside `depth` others.
pub(crate) fn trace_variable(depth: usize) -> String {
    format!("H5GAUGE_TRACE_{depth}")
}

/// Set by `h5gauge run`, and names a file of [`Override`]s. Its trace gets only the opens that match.
pub(crate) fn settings_variable(depth: usize) -> String {
    format!("H5GAUGE_SETTINGS_{depth}")
}

/// Each record is a tag, the number of a cache in its process, and then what is listed.
pub(crate) mod tag {
    /// An [`Opened`](super::Opened).
    pub(crate) const OPEN: u64 = 1;
    pub(crate) const CLOSE: u64 = 2;
    /// The cache has had a write. Only recorders that did not log `WRITTEN` wrote this.
    pub(crate) const WRITE: u64 = 3;
    /// The cache has had a call that converts its type or scatters in memory.
    pub(crate) const NOT_PLAIN: u64 = 4;
    /// For each axis a start and a length.
    pub(crate) const BOX: u64 = 5;
    /// For each axis a start, a stride, a count and a block.
    pub(crate) const STRIDED: u64 = 6;
    /// A count, and for each block its first and its last coordinate.
    pub(crate) const UNION: u64 = 7;
    /// A count, and each coordinate.
    pub(crate) const POINTS: u64 = 8;
    /// The dataset's new shape. The cache lives on.
    pub(crate) const RESIZE: u64 = 9;
    /// The number of the cache that takes this one's place, and its [`Opened`](super::Opened).
    pub(crate) const REFRESH: u64 = 10;
    /// A chunk was fetched as it is stored, past the cache. It is given as a `BOX` is.
    pub(crate) const STORED_CHUNK: u64 = 11;
    /// The bytes of an element in memory, and then a selection's tag and numbers. There,
    /// `STORED_CHUNK` stands for a chunk that was encoded already.
    pub(crate) const WRITTEN: u64 = 12;
    /// The dataset is new.
    pub(crate) const CREATED: u64 = 13;
    /// Logged only if the cache has been written to since the last.
    pub(crate) const FLUSH: u64 = 14;
    /// The bits of [`traits`](super::traits), before a cache's first write or resize.
    pub(crate) const WRITER: u64 = 15;
    /// A file-like object is opened to be read: its name. This tag and the later ones have blocks
    /// of their own, and the number of that opening in place of a cache's.
    pub(crate) const OBJECT_OPEN: u64 = 16;
    /// Its length.
    pub(crate) const OBJECT_SIZE: u64 = 17;
    /// 1 for data or 0 for metadata, an offset, a length, and the nanoseconds that it took.
    pub(crate) const OBJECT_READ: u64 = 18;
}

/// What bears on writes alone.
pub(crate) mod traits {
    pub(crate) const NEVER_FILLED: u64 = 1;
    pub(crate) const ALLOCATED_AHEAD: u64 = 2;
    pub(crate) const UNFILTERED_EDGES: u64 = 4;
    pub(crate) const SWMR: u64 = 8;
}

/// One process's running totals, each a little-endian u64. The constants are their places.
pub(crate) mod totals {
    /// Nanoseconds from the program's start to its end, in a block of its own.
    pub(crate) const RUN: usize = 0;
    /// A bit for each of [`PYTHON_PACKAGES`].
    pub(crate) const LIBRARIES: usize = 1;
    /// Requests for raw data, and then their bytes.
    pub(crate) const RAW: usize = 2;
    /// Requests for metadata, and then their bytes.
    pub(crate) const METADATA: usize = 4;
    pub(crate) const LARGEST_METADATA: usize = 6;
    pub(crate) const COUNT: usize = Activity::Close.calls_at() + 2;

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) enum Activity {
        OpenFile,
        OpenObject,
        LookUp,
        Select,
        Read,
        Write,
        Close,
    }

    impl Activity {
        /// Its calls, and then their nanoseconds.
        pub(crate) const fn calls_at(self) -> usize {
            LARGEST_METADATA + 1 + 2 * self as usize
        }
    }

    /// Each with a folder that importing it lists.
    pub(crate) const PYTHON_PACKAGES: [(&str, &str); 6] = [
        ("h5py", "/h5py/_hl"),
        ("netCDF4", "/netCDF4"),
        ("xarray", "/xarray/backends"),
        ("dask", "/dask/array"),
        ("anndata", "/anndata/_core"),
        ("h5netcdf", "/h5netcdf"),
    ];
}

/// Appends numbers as LEB128.
#[inline]
pub(crate) fn put(out: &mut Vec<u8>, numbers: &[u64]) {
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            out.push(number as u8 | 0x80);
            number >>= 7;
        }
        out.push(number as u8);
    }
}

pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, &[bytes.len() as u64]);
    out.extend(bytes);
}

/// The bytes not yet read. Each method gives `None` if they end too soon.
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl Input<'_> {
    #[inline]
    pub(crate) fn number(&mut self) -> Option<u64> {
        let length = self.0.iter().take(10).position(|byte| *byte < 0x80)? + 1;
        let digits = self.0.split_off(..length)?;
        Some(digits.iter().rev().fold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)))
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u64; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Some(numbers)
    }

    pub(crate) fn numbers(&mut self, count: u64) -> Option<Vec<u64>> {
        (0..count).map(|_| self.number()).collect()
    }

    pub(crate) fn bytes(&mut self) -> Option<Vec<u8>> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length).map(<[u8]>::to_vec)
    }
}

/// The start of a chunk cache: the first handle to a dataset is opened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Opened {
    pub(crate) file: Vec<u8>,
    pub(crate) dataset: Vec<u8>,
    /// The file's size, and its modification time in nanoseconds.
    pub(crate) stamp: [u64; 2],
    pub(crate) version: [u64; 3],
    /// Slots, bytes, and the bits of w0.
    pub(crate) cache: [u64; 3],
    /// As `H5D_layout_t`.
    pub(crate) layout: u64,
    pub(crate) filtered: bool,
    pub(crate) variable_length: bool,
    pub(crate) element_bytes: u64,
    pub(crate) shape: Vec<u64>,
    /// The shape again, if the dataset is not chunked.
    pub(crate) chunk: Vec<u64>,
    /// One more than the position of the setting that matched, or 0.
    pub(crate) setting: u64,
    /// If the cache came through a fork: the process, its cache, and the reads made by then.
    pub(crate) parent: [u64; 3],
}

pub(crate) const CONTIGUOUS: u64 = 1;
pub(crate) const CHUNKED: u64 = 2;
/// Also stands for external storage: either way, the data lies in other files.
pub(crate) const VIRTUAL: u64 = 3;

impl Opened {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.file);
        put_bytes(out, &self.dataset);
        let facts = [
            self.layout,
            self.filtered.into(),
            self.variable_length.into(),
            self.element_bytes,
            self.setting,
            self.shape.len() as u64,
        ];
        for numbers in [
            &self.stamp[..],
            &self.version,
            &self.cache,
            &self.parent,
            &facts,
            &self.shape,
            &self.chunk,
        ] {
            put(out, numbers);
        }
    }

    pub(crate) fn decode(input: &mut Input<'_>) -> Option<Self> {
        let (file, dataset) = (input.bytes()?, input.bytes()?);
        let (stamp, version, cache, parent) =
            (input.array()?, input.array()?, input.array()?, input.array()?);
        let [layout, filtered, variable_length, element_bytes, setting, rank] = input.array()?;
        let (shape, chunk) = (input.numbers(rank)?, input.numbers(rank)?);
        let (filtered, variable_length) = (filtered != 0, variable_length != 0);
        Some(Self {
            file: without_secrets(file),
            dataset,
            stamp,
            version,
            cache,
            layout,
            filtered,
            variable_length,
            element_bytes,
            shape,
            chunk,
            setting,
            parent,
        })
    }
}

/// The cache to give a dataset.
#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// An absolute path, or empty for any file.
    pub(crate) file: Vec<u8>,
    pub(crate) dataset: Vec<u8>,
    pub(crate) cache: [u64; 3],
}

impl Override {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.file);
        put_bytes(out, &self.dataset);
        put(out, &self.cache);
    }

    pub(crate) fn decode(input: &mut Input<'_>) -> Option<Self> {
        Some(Self { file: input.bytes()?, dataset: input.bytes()?, cache: input.array()? })
    }
}

/// A file's name without the password or the query of any URL in it, which may hold a signature.
pub(crate) fn without_secrets(name: Vec<u8>) -> Vec<u8> {
    let Some(scheme) = name.windows(3).position(|it| it == b"://") else { return name };
    let (start, rest) = name.split_at(scheme + 3);
    let (rest, end) = rest.split_at(rest.len() - usize::from(rest.ends_with(b">")));
    let address = rest.split(|byte| b"?#".contains(byte)).next().unwrap_or(rest);
    let host = address.split(|byte| *byte == b'/').next().unwrap_or(address);
    let user = host.iter().rposition(|byte| *byte == b'@').map_or(0, |at| at + 1);
    [start, &address[user..], end].concat()
}

/// What changes when a file does. Zeros if there is no such file.
#[cfg(unix)]
pub(crate) fn stamp(file: &std::path::Path) -> [u64; 2] {
    use std::os::unix::fs::MetadataExt;
    let of = |facts: std::fs::Metadata| {
        [
            facts.len(),
            (facts.mtime() as u64)
                .wrapping_mul(1_000_000_000)
                .wrapping_add(facts.mtime_nsec() as u64),
        ]
    };
    std::fs::metadata(file).map_or([0; 2], of)
}
