//! What is probably a slip, and stops nothing. No artifact depends on these, so they may read the clock.

use h5gauge_study::{Blame, Problem};
use jiff::{SignedDuration, Timestamp};

use crate::citations::{Citation, REFERENCES};
use crate::traces;
use crate::workspace::Study;

/// The date in the time zone that is furthest ahead, by the clock or by `SOURCE_DATE_EPOCH`.
fn latest_today() -> String {
    let now = Timestamp::now().max(traces::now().unwrap_or(Timestamp::MIN));
    now.checked_add(SignedDuration::from_hours(14)).unwrap_or(now).strftime("%F").to_string()
}

/// A formula, or a command that is not known, reaches the page as it was typed.
pub(crate) fn about_tex(citation: &Citation) -> Option<String> {
    let authors = citation.authors.iter().cloned().map(String::from);
    let texts = [Some(&citation.title), citation.venue.as_ref()].into_iter().flatten();
    let is_tex = |words: &String| {
        words.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphabetic))
    };
    let words = texts.map(|text| text.0.clone()).chain(authors).find(is_tex)?;
    Some(format!(
        "the citation `{}` is published with TeX in it, in `{words}`: type the characters themselves",
        citation.id
    ))
}

pub(crate) fn about_dates(study: &Study, citations: &[Citation]) -> Vec<String> {
    let (today, about) = (latest_today(), &study.about);
    let located = |problem: Problem| study.about_source.locate(problem).to_string();
    let mut warnings = Vec::new();
    for (key, date) in [("published", &about.published), ("updated", &about.updated)] {
        if date.0 > today {
            warnings.push(located(Problem::new(key, format!("{} is in the future", date.0))));
        }
    }
    for (nth, citation) in citations.iter().enumerate() {
        let accessed = citation.accessed.as_ref().map(|date| date.0.clone());
        let year = citation.year.map(|year| format!("{year:04}"));
        // A bare year sorts before each of its days.
        for (key, date) in [("accessed", accessed), ("year", year)] {
            let (Some(date), id) = (date, &citation.id) else { continue };
            if date > today {
                let message = format!("`{id}` is dated {date}, which is in the future");
                let problem = Err::<(), _>(Problem::new(key, &message)).at(nth).at("citations");
                // Those past the end of `about.toml`'s list are cited by the article alone.
                warnings.push(match problem.err().filter(|_| nth < about.citations.len()) {
                    Some(problem) => located(problem),
                    None => format!("{REFERENCES}: {message}"),
                });
            } else if date > about.updated.0 {
                let message = format!(
                    "this is earlier than {date}, a date of the citation `{id}`: move `updated` on"
                );
                warnings.push(located(Problem::new("updated", message)));
            }
        }
    }
    warnings
}
