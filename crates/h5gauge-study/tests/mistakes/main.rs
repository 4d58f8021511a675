//! Mistakes that people make in `study.toml`.

use h5gauge_study::{Source, Spec};

const SOUND: &str = include_str!("study.toml");

#[test]
fn each_mistake_gets_its_file_line_and_cause() {
    Spec::parse(&Source::new("study.toml", SOUND)).unwrap();
    for (old, new, cause) in [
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
    ] {
        let (before, after) = SOUND.split_once(old).unwrap();
        let typed = Source::new("study.toml", &[before, new, after].concat());
        let error = Spec::parse(&typed).unwrap_err().to_string();
        let place = format!("study.toml:{}: ", before.matches('\n').count() + 1);
        assert!(error.starts_with(&place) && error.contains(cause), "{new}: {error}");
    }
}
