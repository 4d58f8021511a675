//! Mistakes that people make in `study.toml`.

use h5gauge_study::{Source, Spec};

/// Each mistake is some text, what is typed in its place, and words of the error.
fn each_gets_its_file_line_and_cause(sound: &str, mistakes: &[(&str, &str, &str)]) {
    Spec::parse(&Source::new("study.toml", sound)).unwrap();
    for (old, new, cause) in mistakes {
        let (before, after) = sound.split_once(old).unwrap();
        let typed = Source::new("study.toml", &[before, new, after].concat());
        let error = Spec::parse(&typed).unwrap_err().to_string();
        let place = format!("study.toml:{}: ", before.matches('\n').count() + 1);
        assert!(error.starts_with(&place) && error.contains(cause), "{new}: {error}");
    }
}

#[test]
fn mistakes_in_a_study_of_reads() {
    let mistakes = [
        ("nslots = 17", "nslot = 17", "unknown field `nslot`"),
        ("gzip = 6", "gzip = 'six'", "invalid type"),
        ("gzip = 6", "gzip\u{a0}= 6", "no-break"),
        ("values = \"ramp\"", "values = “ramp”", "curly quotes"),
        ("id = \"one-chunk-fits\"", "id = \"one-slot\"", "duplicate id"),
        ("id = \"one-chunk-fits\"", "id = \"one-chunk-fits \"", "stray space"),
        ("shape = [64, 64]", "shape = [64, 0]", "length 1 or more"),
        ("shape = [64, 64]", "shape = [640000, 640000]", "at most 256 MiB"),
        ("chunks = [32, 32]", "chunks = [32]", "one length for each axis"),
        ("dtype = \"<u4\"", "dtype = \"<u3\"", "not a number type"),
        ("nbytes = 2048", "nbytes = '2K'", "2KiB"),
        ("w0 = 0", "w0 = 2", "from 0 to 1"),
        ("repetitions = 3", "repetitions = 99999999999", "at most 10,000 rows"),
        ("pattern = \"grouped\"", "pattern = \"groupd\"", "Nearest: `grouped`"),
        ("select = \"row, column + i\"", "select = \"row, column + 9 * i\"", "outside an axis"),
        ("version = 1", "version = 2", "newer h5gauge"),
    ];
    each_gets_its_file_line_and_cause(include_str!("study.toml"), &mistakes);
}

#[test]
fn mistakes_in_a_study_of_remote_reads() {
    let mistakes = [
        ("variables = 3", "variables = 0", "from 1 to"),
        ("variables = 3", "variables = 4000", "more than a fixture holds"),
        ("variables = 3", "meta_block_size = 4096", "a paged file ignores this"),
        ("page_size = \"256KiB\"", "page_size = 100", "from 512 B"),
        ("path = \"own.h5\"", "path = \"/own.h5\"", "from the study's folder"),
        ("path = \"own.h5\"", "path = \"own.h5\"\nvariables = 2", "need a `fixture`"),
        ("file = \"paged\"", "file = \"pagd\"", "Nearest: `paged`"),
        ("pattern = \"column\"", "pattern = \"colum\"", "Nearest: `column`"),
        ("pattern = \"column\"", "pattern = \"beyond\"", "outside an axis"),
        ("\"remfile\"", "\"curl\"", "unknown variant"),
        ("\"remfile\"", "\"bytes\"", "each once"),
        ("\"64KiB\"", "100", "4 KiB or more"),
        ("page_buffer = \"1MiB\"", "page_buffer = \"1M\"", "1MiB"),
    ];
    each_gets_its_file_line_and_cause(include_str!("remote.toml"), &mistakes);
}
