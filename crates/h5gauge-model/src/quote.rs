//! Names as they must be written in a shell, in Python and in C. A name need not be UTF-8.

use crate::text::{printable, python_string};
use crate::url;

/// `word` as one argument of a shell command.
pub fn quoted(word: &str) -> String {
    shell(word.as_bytes())
}

pub fn shell(word: &[u8]) -> String {
    match str::from_utf8(word) {
        Ok(word) if printable(word) == word => {
            shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
        }
        // Control characters must not reach the terminal, yet the pasted command must get them back.
        _ => format!("$'{}'", escaped(word, b"'\\", |byte| format!("\\x{byte:02x}"))),
    }
}

/// A path or a URL as a shell word that no program can take for a flag.
pub fn shell_path(path: impl AsRef<[u8]>) -> String {
    let path = path.as_ref();
    if url::is_concealed(path) {
        return format!("\"${}\"", url::VARIABLE);
    }
    if path.starts_with(b"-") { shell(&[b"./", path].concat()) } else { shell(path) }
}

/// A path or a URL as a Python expression.
pub fn python_path(path: &[u8]) -> String {
    match url::is_concealed(path) {
        true => format!("os.environ[\"{}\"]", url::VARIABLE),
        false => python(path),
    }
}

/// A `str` literal, or a `bytes` one for a name that is not UTF-8, which is how h5py takes those.
pub fn python(name: &[u8]) -> String {
    match str::from_utf8(name) {
        Ok(name) => python_string(name),
        Err(_) => format!("b\"{}\"", escaped(name, b"\"\\", |byte| format!("\\x{byte:02x}"))),
    }
}

pub fn c(name: &[u8]) -> String {
    format!("\"{}\"", escaped(name, b"\"\\?", |byte| format!("\\{byte:03o}")))
}

fn escaped(bytes: &[u8], special: &[u8], escape: fn(u8) -> String) -> String {
    let write = |byte: &u8| match byte {
        b' '..=b'~' if !special.contains(byte) => char::from(*byte).to_string(),
        _ => escape(*byte),
    };
    bytes.iter().map(write).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_words_stay_one_word() {
        assert_eq!(shlex::split(&quoted("a b's $(c)")).unwrap(), ["a b's $(c)"]);
        assert_eq!(quoted("a\x1b'"), "$'a\\x1b\\x27'");
        assert_eq!(shell_path("-rf"), "./-rf");
    }

    #[test]
    fn a_name_that_is_not_utf8_keeps_its_bytes_in_each_language() {
        let name = b"0\xb0C";
        assert_eq!(
            [shell(name), python(name), c(name)],
            [r"$'0\xb0C'", r#"b"0\xb0C""#, r#""0\260C""#]
        );
    }
}
