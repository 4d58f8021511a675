//! Markdown as HTML in which nothing that people typed is markup.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The events, with raw HTML as text, no images, and no link that could run script.
/// `relink` gives the target of a link that has no scheme, or `None` to leave only its words.
pub(crate) fn harmless_events(
    markdown: &str,
    options: Options,
    relink: impl Fn(&str) -> Option<String>,
) -> Vec<Event<'_>> {
    let target = |url: &str| match url.contains(':') {
        true => ["https://", "http://", "mailto:"]
            .iter()
            .any(|it| url.starts_with(it))
            .then(|| url.into()),
        false => relink(url),
    };
    let mut link_is_kept = true;
    let events = Parser::new_ext(markdown, options | Options::ENABLE_TABLES).filter_map(|event| {
        Some(match event {
            Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
            Event::Start(Tag::Link { link_type, dest_url, id, .. }) => {
                let target = target(&dest_url);
                link_is_kept = target.is_some();
                Event::Start(Tag::Link {
                    link_type,
                    dest_url: target?.into(),
                    title: "".into(),
                    id,
                })
            }
            Event::End(TagEnd::Link) if !link_is_kept => return None,
            Event::Start(Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::Start(Tag::Table(columns)) => {
                let kept = |it| if it == Alignment::Right { it } else { Alignment::None };
                Event::Start(Tag::Table(columns.into_iter().map(kept).collect()))
            }
            other => other,
        })
    });
    events.collect()
}

pub(crate) fn to_html(events: &[Event<'_>]) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
    [
        ("<table>", "<div class=\"scroll\" tabindex=\"0\"><table class=\"prose\">"),
        ("</table>", "</table></div>"),
        ("<th>", "<th scope=\"col\">"),
        ("<th style=\"text-align: right\">", "<th scope=\"col\" class=\"number\">"),
        ("<td style=\"text-align: right\">", "<td class=\"number\">"),
        ("<pre>", "<pre tabindex=\"0\">"),
        ("<hr />", "<hr>"),
        ("<br />", "<br>"),
    ]
    .iter()
    .fold(html, |html, (plain, ours)| html.replace(plain, ours))
}

pub(crate) fn words(events: &[Event<'_>]) -> String {
    let words = events.iter().map(|event| match event {
        Event::Text(words) | Event::Code(words) => words,
        Event::SoftBreak | Event::HardBreak => " ",
        _ => "",
    });
    words.collect()
}
