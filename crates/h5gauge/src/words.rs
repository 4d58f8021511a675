//! The words of the command line.

use std::ffi::OsString;
use std::io::BufRead;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

/// The Python module sends them on standard input, each ended by a NUL, since a list of indices can
/// be longer than an argument may be.
pub(crate) static WORDS: LazyLock<Vec<OsString>> = LazyLock::new(|| {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.len() == 2 && words[1] == "--words-on-stdin" {
        let sent = std::io::stdin().lock().split(0).map_while(Result::ok);
        words.splice(1.., sent.map(OsString::from_vec));
    }
    words
});
