//! The words of the command line.

use std::ffi::OsString;
use std::io::{BufRead, Read};
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use h5gauge_model::limits::WORDS_BYTES;
use h5gauge_model::text;

use crate::outcome::Outcome;

/// The Python module sends them on standard input, each ended by a NUL, since a list of indices can
/// be longer than an argument may be.
pub(crate) static WORDS: LazyLock<Vec<OsString>> = LazyLock::new(|| {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.len() == 2 && words[1] == "--words-on-stdin" {
        let mut sent = std::io::stdin().lock().take(WORDS_BYTES);
        words.splice(1.., (&mut sent).split(0).map_while(Result::ok).map(OsString::from_vec));
        if sent.limit() == 0 {
            let most = text::bytes(WORDS_BYTES);
            eprintln!(
                "error: the arguments come to {most} or more. Split the call, or record the program"
            );
            std::process::exit(Outcome::BadInput as i32);
        }
    }
    words
});
