//! Prints each request that the model predicts, for `cargo xtask interop` to hold against other libraries.
//!
//! A line of input is `[file, reader, settings, pattern]`. A line of output lists
//! `[chunk index, offset in the chunk, bytes]`.

use h5gauge_core::Origin;
use h5gauge_core::reads::Target;
use h5gauge_model::{CacheOverrides, Pattern, PatternText, Reader, predict};

fn main() -> anyhow::Result<()> {
    for line in std::io::stdin().lines() {
        let (file, reader, settings, pattern): (String, Reader, CacheOverrides, PatternText) =
            serde_json::from_str(&line?)?;
        let model = Target::open(&Origin::Path(file.into()), "data".as_ref())?.model;
        let (pattern, mut requests) = (Pattern::new(&pattern, model.geometry.shape())?, Vec::new());
        predict(
            &model,
            &pattern,
            &reader.config(model.geometry.chunk_bytes(), settings),
            Some(&mut requests),
        )?;
        let requests: Vec<_> =
            requests.iter().map(|request| [request.chunk, request.offset, request.bytes]).collect();
        println!("{}", serde_json::to_string(&requests)?);
    }
    Ok(())
}
