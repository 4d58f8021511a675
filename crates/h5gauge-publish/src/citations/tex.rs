//! The TeX in a BibTeX field, as plain text and as names.

use anyhow::{Result, anyhow, ensure};
use biblatex::{
    Chunk, Chunks, ChunksExt, Pair, Person, RawBibliography, RawChunk, RawEntry, Spanned,
};
use h5gauge_model::text;

use super::Author;

/// The parser recurses into the argument of each command.
const MOST_DEPTH: i32 = 64;
/// Commands that only choose a font.
const STYLES: &str = "emph textit textbf textsc texttt textrm textsf textsl textup textnormal \
                      textsuperscript textsubscript mbox mkbibemph url em it bf sc tt rm relax";
/// Crossref's titles hold these.
const HTML_TAGS: [&str; 6] = ["i", "b", "em", "sub", "sup", "scp"];
/// What exporters write and the parser does not know, or misreads.
const REWRITES: [(&str, &str); 14] = [
    (r"$\{$", "{"),
    (r"$\}$", "}"),
    (r"\&amp;", r"\&"),
    (r"{\&}amp$\mathsemicolon$", r"\&"),
    ("&amp;", r"\&"),
    (r"{\textmu}", "µ"),
    (r"{\texttimes}", "×"),
    (r"\o{}", "ø"),
    (r"{\i}", "ı"),
    (r"\i{}", "ı"),
    (r"\i}", "ı}"),
    (r"\i ", "ı"),
    (r"\ ", " "),
    (r"\,", " "),
];

fn without_styles(tex: &str) -> String {
    let mut parts = tex.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    let command = |part: &str| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let is_style = STYLES.split(' ').any(|style| style == &part[..part.len() - rest.len()]);
        if is_style { rest.trim_start().to_owned() } else { format!("\\{part}") }
    };
    let tex = first + &parts.map(command).collect::<String>();
    HTML_TAGS.iter().fold(tex, |tex, tag| {
        tex.replace(&format!("<{tag}>"), "").replace(&format!("</{tag}>"), "")
    })
}

fn parse(tex: &str) -> Result<Chunks> {
    let mut depth = 0;
    for c in tex.chars() {
        depth = (depth + i32::from(c == '{') - i32::from(c == '}')).max(0);
        ensure!(depth <= MOST_DEPTH, "its braces nest over {MOST_DEPTH} deep");
    }
    let tex = REWRITES.iter().fold(without_styles(tex), |tex, (old, new)| tex.replace(old, new));
    // A tie is a space, unless it is an accent.
    let tex = text::joined(tex.split(r"\~").map(|part| part.replace('~', " ")), r"\~");
    let name = Spanned::zero("title");
    let field = Pair::new(name.clone(), Spanned::zero(vec![Spanned::zero(RawChunk::Normal(&tex))]));
    let entry = Spanned::zero(RawEntry { key: name.clone(), kind: name, fields: vec![field] });
    let raw = RawBibliography { preamble: "".into(), entries: vec![entry], abbreviations: vec![] };
    let parsed = biblatex::Bibliography::from_raw(raw).map_err(|error| match error.kind {
        biblatex::ParseErrorKind::UnexpectedEof => anyhow!("a `$` is not closed: write one as \\$"),
        other => anyhow!("{other}"),
    })?;
    Ok(parsed.into_iter().flat_map(|entry| entry.fields.into_values()).flatten().collect())
}

fn spaced(words: &str) -> String {
    text::joined(words.split_whitespace(), " ")
}

pub(super) fn plain(tex: &str) -> Result<String> {
    Ok(spaced(&parse(tex)?.format_verbatim()).replace("``", "“").replace("''", "”"))
}

pub(super) fn names(tex: &str) -> Result<Vec<Author>> {
    let mut chunks = parse(&spaced(tex))?;
    for chunk in &mut chunks {
        // PLOS writes it so, and BibTeX takes it in any case.
        if let Chunk::Normal(words) = &mut chunk.v {
            *words = words.replace(" AND ", " and ").replace(" And ", " and ");
        }
    }
    let people: Vec<Person> = chunks.parse().map_err(|error| anyhow!("{}", error.kind))?;
    let author = |person: Person| {
        let family = spaced(&format!("{} {}", person.prefix, person.name));
        match (spaced(&person.given_name), &*family) {
            (given, _) if !given.is_empty() => {
                Some(Author::Person { given, family, suffix: spaced(&person.suffix) })
            }
            (_, "") => None,
            (_, "others") => Some(Author::Others),
            _ => Some(Author::Named(family)),
        }
    };
    Ok(people.into_iter().filter_map(author).collect())
}

/// An address or a DOI, less the escapes that exporters add. Its dashes and tildes are its own.
pub(super) fn verbatim(tex: &str) -> String {
    let tex = tex.replace(r"\url", "").replace(r"\textunderscore", "_");
    tex.replace(r"\textasciitilde", "~").replace(['\\', '{', '}'], "").trim().into()
}

/// Text as it is written in a BibTeX field.
pub(super) fn escaped(words: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' => format!("\\{c}"),
        // BibTeX counts braces even after a backslash.
        '{' => r"\textbraceleft{}".into(),
        '}' => r"\textbraceright{}".into(),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        _ => c.to_string(),
    };
    spaced(words).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_braces_and_fonts_become_plain_text() {
        for (tex, words) in [
            (
                r#"M{\"u}ller, Garc{\'\i}a, Mart\'{\i}n, Dvo{\v{r}}{\'a}k"#,
                "Müller, García, Martín, Dvořák",
            ),
            (
                r"Bj\o{}rn {\O}ye, Fran\c{c}ois, Pe\~na, Wa{\l}\k{e}sa",
                "Bjørn Øye, François, Peña, Wałęsa",
            ),
            (
                "The {HDF5}\n\t {{I/O}} of \\emph{E.~coli}, {\\em in vivo}",
                "The HDF5 I/O of E. coli, in vivo",
            ),
            (r"$\{$HDF5$\}$ \& <i>R</i> &amp; ``S''---50\%", "HDF5 & R & “S”—50%"),
        ] {
            assert_eq!(plain(tex).unwrap(), words);
        }
    }

    #[test]
    fn names_are_read_in_either_order_and_braces_keep_one_whole() {
        let tex = r#"van der Walt, St{\'e}fan and {\"O}zg{\"u}r~A. Y{\i}lmaz AND King, Jr., M. L.
                     AND {Barnes AND Noble, Inc.} and others"#;
        let names: Vec<String> = names(tex).unwrap().into_iter().map(Into::into).collect();
        assert_eq!(
            names.join("; "),
            "Stéfan van der Walt; Özgür A. Yılmaz; M. L. King Jr.; Barnes AND Noble, Inc.; et al."
        );
    }

    #[test]
    fn what_is_escaped_reads_back_as_it_was() {
        let words = r"50% of {a_b & $c #1 \d ~e ^f";
        assert_eq!(plain(&escaped(words)).unwrap(), words);
    }
}
