//! Numbers and names as people read and type them.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Result, anyhow, bail};
use bytesize::ByteSize;

/// `16,200`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 chunk`, `16,200 chunks`
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `512 B`, `16 KiB`, `1.4 GiB`
pub fn bytes(number: u64) -> String {
    ByteSize(number).display().iec().to_string().replace(".0 ", " ")
}

/// A ratio or a mean, with no more digits than a reader can use.
pub fn rounded(number: f64) -> String {
    if number >= 100.0 {
        return count(number.round() as u64);
    }
    let decimals = match number.abs() {
        10.0.. => 1,
        0.1.. => 2,
        _ => 4,
    };
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `0.4 ms`, `12 s`, `3.5 hours`
#[doc(hidden)]
pub fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    let units = [(365.0 * DAY, "years"), (DAY, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let short = if seconds >= 0.1 { (1.0, "s") } else { (1e-3, "ms") };
    let (length, unit) = units.into_iter().find(|unit| seconds >= 2.0 * unit.0).unwrap_or(short);
    format!("{} {unit}", about(seconds / length))
}

/// An estimate, to two digits.
#[doc(hidden)]
pub fn about(number: f64) -> String {
    let unit = 10_f64.powf(number.max(1e-3).log10().floor() - 1.0);
    rounded((number / unit).round() * unit)
}

/// `64x64`
pub fn shape(dims: &[u64]) -> String {
    if dims.is_empty() { "scalar".into() } else { joined(dims, "x") }
}

/// `(0, 32)`
pub fn coordinate(position: &[u64]) -> String {
    format!("({})", joined(position, ", "))
}

pub fn joined<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// A clause as a sentence of its own. A program's name keeps its case, so only "it" is raised.
#[doc(hidden)]
pub fn sentence(clause: &str) -> String {
    clause.strip_prefix("it ").map_or_else(|| format!("{clause}."), |rest| format!("It {rest}."))
}

fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with the characters that could steer a terminal spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_plain_ascii = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.chars().any(steers_a_terminal) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers_a_terminal(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// `text` as a Python string literal that is safe to print.
pub fn python_string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if steers_a_terminal(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// `text` cut to `width` characters by leaving out its middle.
pub fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= width {
        return text.into();
    }
    let head = width / 2;
    let tail = text.chars().skip(length - (width - head).saturating_sub(1));
    text.chars().take(head).chain(['…']).chain(tail).collect()
}

/// The line of `source` that `span` lies on, with carets under it.
#[doc(hidden)]
pub fn underlined(source: &str, span: Range<usize>) -> String {
    let snippet = Snippet::source(source).annotation(AnnotationKind::Primary.span(span));
    let drawn = Renderer::plain().render(&[Level::ERROR.primary_title("").element(snippet)]);
    drawn.split_once('\n').map_or("", |(_title, rest)| rest).into()
}

/// A sentence that offers the names nearest to a wrong one.
#[doc(hidden)]
pub fn did_you_mean<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let leaf = |name: &str| name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let likeness = |name: &str| {
        strsim::normalized_damerau_levenshtein(wrong, name)
            .max(strsim::normalized_damerau_levenshtein(&leaf(wrong), &leaf(name)))
    };
    let mut ranked: Vec<_> = names.into_iter().map(|name| (likeness(name), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest = ranked.iter().take(3).map(|(_, name)| format!("`{}`", printable(name)));
    match ranked.len() {
        0 => "There are none to choose from.".into(),
        _ => format!("Nearest: {}.", joined(nearest, ", ")),
    }
}

/// Reads `16384`, `16KiB` or `16 kB`. `16K` could mean either, and the difference can cost a chunk.
pub fn parse_size(text: &str) -> Result<u64> {
    let text = text.trim();
    if let Some(number) = text.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T'])
        && number.trim().parse::<f64>().is_ok()
    {
        let prefix = text[number.len()..].to_uppercase();
        bail!(
            "`{text}` is ambiguous: write {number}{prefix}iB for powers of 1024, \
             or {number}{prefix}B for powers of 1000"
        );
    }
    text.parse::<ByteSize>().ok().map(|size| size.0).filter(|size| *size < 1 << 62).ok_or_else(
        || {
            anyhow!(
                "`{}` is not a size: write bytes, as in 16384, or a unit, as in 16KiB",
                printable(text)
            )
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_say_which_thousand_they_mean() {
        assert_eq!(parse_size("16KiB").unwrap(), 16_384);
        assert_eq!(parse_size(" 16 kB ").unwrap(), 16_000);
        assert_eq!(parse_size("16383").unwrap(), 16_383);
        let refusal = parse_size("16K").unwrap_err().to_string();
        assert!(refusal.contains("16KiB") && refusal.contains("16KB"), "{refusal}");
        for bad in ["", "-1", "lots", "99999999999 PiB"] {
            assert!(parse_size(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_word_that_ends_like_a_unit_is_not_offered_as_a_size() {
        let refusal = parse_size("default").unwrap_err().to_string();
        assert!(refusal.starts_with("`default` is not a size"), "{refusal}");
    }

    #[test]
    fn numbers_are_grouped_and_rounded() {
        assert_eq!([0, 999, 16_200].map(count), ["0", "999", "16,200"]);
        assert_eq!([512, 16_384, 1_536].map(bytes), ["512 B", "16 KiB", "1.5 KiB"]);
        assert_eq!([0.0, 10.0, 15.0625, 1080.4].map(rounded), ["0", "10", "15.1", "1,080"]);
        assert_eq!([0.0, 1.26, 64_812.0].map(about), ["0", "1.3", "65,000"]);
        assert_eq!([4e-4, 0.123, 12_600.0].map(duration), ["0.4 ms", "0.12 s", "3.5 hours"]);
    }

    #[test]
    fn escape_codes_cannot_reach_a_terminal() {
        assert_eq!(printable("\x1b[31mré\n"), "\\u{1b}[31mré\\n");
        assert_eq!(shortened("abcdefghij", 5), "ab…ij");
    }
}
