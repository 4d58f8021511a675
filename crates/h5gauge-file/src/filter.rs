//! The steps of a dataset's filter pipeline.

pub const GZIP: u32 = 1;
pub const SHUFFLE: u32 = 2;
pub const FLETCHER32: u32 = 3;
pub const SZIP: u32 = 4;
pub const NBIT: u32 = 5;
pub const SCALE_OFFSET: u32 = 6;
pub const LZF: u32 = 32000;
pub const BLOSC: u32 = 32001;
pub const LZ4: u32 = 32004;
pub const ZSTD: u32 = 32015;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub id: u32,
    /// As the file gives it.
    pub stored_name: String,
    /// A chunk on which the filter fails is stored without it.
    pub optional: bool,
    pub parameters: Vec<u32>,
}

impl Filter {
    pub fn name(&self) -> String {
        let is_nameless =
            self.stored_name.is_empty() || self.stored_name.starts_with("Unknown library filter");
        match filter_name(self.id) {
            Some(name) => name.into(),
            None if is_nameless => format!("filter {}", self.id),
            None => self.stored_name.clone(),
        }
    }

    /// With the compressor inside it, if it is blosc.
    pub fn full_name(&self) -> String {
        self.blosc_codec().map_or(self.name(), |codec| format!("{} with {codec}", self.name()))
    }

    /// Whether every build of HDF5 has it, and encoding twice with it changes nothing.
    pub fn is_universal(&self) -> bool {
        matches!(self.id, GZIP | SHUFFLE | FLETCHER32)
    }

    /// The compressor inside blosc, which is a family of them.
    pub fn blosc_codec(&self) -> Option<&'static str> {
        const CODECS: [&str; 6] = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"];
        let code = self.parameters.get(6).copied().unwrap_or(0);
        (self.id == BLOSC).then(|| CODECS.get(code as usize).copied().unwrap_or("an unknown codec"))
    }
}

/// A filter's usual name, by its id in The HDF Group's register.
pub fn filter_name(id: u32) -> Option<&'static str> {
    Some(match id {
        GZIP => "gzip",
        SHUFFLE => "shuffle",
        FLETCHER32 => "fletcher32",
        SZIP => "szip",
        NBIT => "nbit",
        SCALE_OFFSET => "scaleoffset",
        305 => "lzo",
        307 => "bzip2",
        LZF => "lzf",
        BLOSC => "blosc",
        LZ4 => "lz4",
        32008 => "bitshuffle",
        32013 => "zfp",
        ZSTD => "zstd",
        32026 => "blosc2",
        _ => return None,
    })
}
