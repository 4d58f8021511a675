//! The markers that a merge leaves in a file when it cannot join two edits.

use anyhow::{Result, bail};

/// Git's default. It writes longer markers on request, and in a merge of merges.
const WIDTH: usize = 7;

/// How many times `sign` opens the line, if the line has the form of a marker.
fn width(line: &[u8], sign: u8) -> Option<usize> {
    let width = line.iter().take_while(|byte| **byte == sign).count();
    (width >= WIDTH && line.get(width).is_none_or(|next| b" \r\n".contains(next))).then_some(width)
}

/// The number of the first line that opens or closes a conflict. A line of `=` proves nothing, since
/// it also underlines a Markdown heading, and a longer row of `<` or `>` counts only with its pair.
fn first_marker(bytes: &[u8]) -> Option<usize> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut opened = std::collections::HashMap::new();
    for (line, number) in bytes.split(|byte| *byte == b'\n').zip(1..) {
        match (width(line, b'<'), width(line, b'>')) {
            (Some(WIDTH), _) | (_, Some(WIDTH)) => return Some(number),
            (Some(width), _) => drop(opened.insert(width, number)),
            (_, Some(width)) if opened.contains_key(&width) => return Some(opened[&width]),
            _ => {}
        }
    }
    None
}

/// Fails if a merge was left unfinished in this file. Git merges no file that holds a NUL.
pub(crate) fn check(name: &str, bytes: &[u8]) -> Result<()> {
    match first_marker(bytes) {
        Some(line) if !bytes.contains(&0) => bail!(
            "{name}:{line}: this is a merge-conflict marker. Resolve the conflict or, if the line is meant as text, put a space before it"
        ),
        _ => Ok(()),
    }
}

/// The two versions that a merge could not join. Without a conflict, each is the text itself.
pub(crate) fn sides(text: &str) -> [String; 2] {
    let (mut sides, mut wanted) = ([String::new(), String::new()], [true, true]);
    for line in text.split_inclusive('\n') {
        match b"<|=>".iter().find(|sign| width(line.as_bytes(), **sign).is_some()) {
            Some(b'<') => wanted = [true, false],
            Some(b'|') => wanted = [false, false],
            Some(b'=') => wanted = [false, true],
            Some(_) => wanted = [true, true],
            None => (0..2).filter(|side| wanted[*side]).for_each(|side| sides[side] += line),
        }
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_conflict_or_what_is_left_of_one_is_found() {
        for (text, line) in [
            ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n", 2),
            ("a\r\n\r\n<<<<<<<\r\n", 3),
            ("\u{feff}<<<<<<< HEAD\n", 1),
            ("b\n=======\nc\n>>>>>>> topic", 4),
            ("a\n<<<<<<<<< ours\nb\n=========\n>>>>>>>>> theirs\n", 2),
        ] {
            assert_eq!(first_marker(text.as_bytes()), Some(line), "{text}");
        }
    }

    #[test]
    fn headings_tables_banners_and_images_are_no_conflict() {
        for text in [
            "Heading\n=======\n",
            "|||||||\n",
            ">>>>>>>>>>>> NOTE <<<<<<<<<<<<\n",
            " <<<<<<< HEAD\n",
            "a <<<<<<< b\n",
            "\0\n<<<<<<< HEAD\n",
        ] {
            assert!(check("file", text.as_bytes()).is_ok(), "{text}");
        }
    }

    #[test]
    fn each_side_has_the_shared_lines_and_its_own() {
        let text = "a\n<<<<<<< HEAD\nb\n||||||| base\nc\n=======\nd\n>>>>>>> topic\ne\n";
        assert_eq!(sides(text), ["a\nb\ne\n", "a\nd\ne\n"]);
    }
}
