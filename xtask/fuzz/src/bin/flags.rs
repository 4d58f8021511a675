//! What is typed after a flag: a pattern, a size, a type, a FILTER, a rate, a latency or a URL.
#![cfg_attr(fuzzing, no_main)]

// The command links HDF5, so these of its parsers are compiled here by themselves.
#[path = "../../../../crates/h5gauge/src/flags/network.rs"]
mod network;

use anyhow::Result;
use h5gauge_file::Element;
use h5gauge_file::rewrite::Recipe;
use h5gauge_model::{
    Dataset, Geometry, Pattern, PatternText, Reader, Selection, Workload, bucket, text, url,
};

xtask_fuzz::target!(try_all);

/// Shapes and their chunks: usual, long, empty and huge.
const ARRAYS: [(&[u64], &[u64]); 4] = [
    (&[60, 30, 9], &[4, 7, 9]),
    (&[1000], &[64]),
    (&[0, 5], &[1, 5]),
    (&[1 << 40, 1 << 10], &[1 << 20, 8]),
];

fn try_all(bytes: &[u8]) {
    let Ok(typed) = str::from_utf8(bytes) else { return };
    let _ = (text::parse_size(typed), network::latency(typed), network::bandwidth(typed));
    try_url(typed);
    if let Ok(element) = typed.parse::<Element>() {
        assert_eq!(element.name.parse::<Element>().unwrap().bytes, element.bytes);
    }
    if let Ok(recipe) = typed.parse::<Recipe>() {
        assert_eq!(recipe.to_string().parse::<Recipe>().unwrap(), recipe);
    }
    for (shape, chunk) in ARRAYS {
        let _ = try_pattern(typed, shape, chunk);
    }
}

fn try_url(typed: &str) {
    const SIGNATURE: &str = "signature=0123456789";
    let _ = (
        url::is_concealed(typed.as_bytes()),
        url::has_password(typed),
        bucket::way_to_https(typed),
    );
    let name = url::file_name(typed);
    assert!(!name.contains('/') && !name.starts_with(['.', '-']), "{name}");
    if url::is_url(typed.as_bytes()) && !typed.contains(SIGNATURE) {
        let signed = format!("{typed}?{SIGNATURE}");
        let message = url::concealed_in(&format!("cannot open '{signed}'"), &signed);
        // A fragment is never sent, and so holds no signature.
        assert!(typed.contains('#') || !message.contains(SIGNATURE), "{message}");
        for shown in
            [url::concealed(&signed), url::file_name(&signed), bucket::way_to_https(&signed)]
        {
            assert!(!shown.contains(SIGNATURE), "{shown}");
        }
    }
}

fn try_pattern(typed: &str, shape: &[u64], chunk: &[u64]) -> Result<()> {
    let pattern = Pattern::new(&PatternText::from_line(typed, None), shape)?;
    for slab in pattern.sample(8)?.iter().flat_map(Selection::slabs) {
        for (span, length) in slab.iter().zip(shape) {
            assert!(span.elements() == 0 || span.position(span.elements() - 1) < *length);
        }
    }
    let geometry = Geometry::new(shape, chunk, 4)?;
    let config = Reader::Hdf5V114.config(geometry.chunk_bytes(), Default::default());
    xtask_fuzz::predict(&Dataset::imagined(geometry, true), &pattern, &config)
}
