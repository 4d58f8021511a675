//! What differs between two versions of one file, in that file's own terms.

use std::collections::HashMap;

use h5gauge_model::text;
use serde_json::Value;

use crate::artifacts::{CITATION, DATA_PACKAGE};

/// A raw trace can differ in thousands of places for one reason, which its CSV gives in full.
const TRACE_DIFFERENCES: usize = 10;
const VALUE_WIDTH: usize = 70;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Category {
    Measurement,
    Environment,
    Host,
    Editorial,
    Presentation,
    Missing,
    Orphaned,
    Stray,
    Foreign,
}

impl Category {
    pub(crate) fn name(self) -> &'static str {
        [
            "measurement",
            "environment",
            "environment (host)",
            "editorial",
            "presentation",
            "missing",
            "orphaned",
            "orphaned (stray)",
            "in the way",
        ][self as usize]
    }
}

pub(crate) struct Difference {
    pub(crate) category: Category,
    pub(crate) path: String,
    pub(crate) detail: String,
}

impl Difference {
    pub(crate) fn new(category: Category, path: &str, detail: impl Into<String>) -> Self {
        Self { category, path: path.into(), detail: detail.into() }
    }
}

/// At least one difference. `key` names the columns that tell a CSV's rows apart.
pub(crate) fn between(path: &str, old: &[u8], new: &[u8], key: &[&str]) -> Vec<Difference> {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_dataset = path.contains("data/datasets/");
    let category = match name {
        _ if is_dataset && name.ends_with(".csv") => Category::Measurement,
        "raw.json" | "study.toml" => Category::Measurement,
        "provenance.json" | "requirements.txt" => Category::Environment,
        _ if path == CITATION || path.ends_with(DATA_PACKAGE) => Category::Editorial,
        _ => Category::Presentation,
    };
    let mut found: Vec<(Category, String)> = Vec::new();
    if !key.is_empty() {
        found.extend(
            rows(old, new, key).unwrap_or_default().into_iter().map(|detail| (category, detail)),
        );
    } else if let (Ok(old), Ok(new)) = (serde_json::from_slice(old), serde_json::from_slice(new)) {
        let mut leaves = Vec::new();
        values("", &old, &new, &mut leaves);
        let more = if name == "raw.json" {
            leaves.split_off(leaves.len().min(TRACE_DIFFERENCES)).len()
        } else {
            0
        };
        found.extend(leaves.into_iter().map(|(at, change)| {
            (category_of_key(&at, is_dataset, category), format!("{at}: {change}"))
        }));
        found.extend((more > 0).then(|| {
            (category, format!("and {} in the trace", text::counted(more as u64, "more value")))
        }));
    }
    if found.is_empty() {
        found.push((category, lines(old, new)));
    }
    found.into_iter().map(|(category, detail)| Difference::new(category, path, detail)).collect()
}

fn category_of_key(at: &str, is_dataset: bool, otherwise: Category) -> Category {
    match (
        at.split(['.', '[']).next().unwrap_or_default(),
        at.rsplit('.').next().unwrap_or_default(),
    ) {
        ("environment" | "library" | "locked" | "generatedAt", _) | (_, "requirementsSha256") => {
            Category::Environment
        }
        (_, "generatorSha256") | ("columns", "description") | ("extraColumns" | "extraRows", _) => {
            Category::Presentation
        }
        (
            "rows" | "rowCount" | "columns" | "evidence" | "evidenceType" | "fixture" | "hashes",
            _,
        )
        | ("resources", "hash" | "bytes") => Category::Measurement,
        _ if is_dataset => Category::Editorial,
        _ => otherwise,
    }
}

fn change(old: &str, new: &str) -> String {
    // Two long texts are shown from just before where they part.
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let skipped =
        if old.len().max(new.len()) > VALUE_WIDTH { shared.saturating_sub(20) } else { 0 };
    let excerpt = |side: &str| {
        let rest: String = side.chars().skip(skipped).collect();
        format!("{}{}", if skipped > 0 { "…" } else { "" }, text::shortened(&rest, VALUE_WIDTH))
    };
    format!("{} -> {}", excerpt(old), excerpt(new))
}

fn values(at: &str, old: &Value, new: &Value, found: &mut Vec<(String, String)>) {
    let mut descend = |at: String, old: Option<&Value>, new: Option<&Value>| match (old, new) {
        (Some(old), Some(new)) => values(&at, old, new, found),
        _ => {
            let [old, new] = [old, new].map(|side| side.map_or("nothing".into(), Value::to_string));
            found.push((at, change(&old, &new)));
        }
    };
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))) {
                descend(
                    if at.is_empty() { key.clone() } else { format!("{at}.{key}") },
                    old.get(key),
                    new.get(key),
                );
            }
        }
        // In a list of texts, one inserted entry must not make all that follow it differ.
        (Value::Array(old), Value::Array(new))
            if old.len() != new.len() && old.iter().chain(new).all(Value::is_string) =>
        {
            old.iter()
                .filter(|item| !new.contains(item))
                .for_each(|item| descend(at.into(), Some(item), None));
            new.iter()
                .filter(|item| !old.contains(item))
                .for_each(|item| descend(at.into(), None, Some(item)));
        }
        (Value::Array(old), Value::Array(new)) => {
            for nth in 0..old.len().max(new.len()) {
                let name = new
                    .get(nth)
                    .or(old.get(nth))
                    .and_then(|item| item.get("case").or(item.get("id"))?.as_str());
                descend(
                    format!(
                        "{at}[{nth}{}]",
                        name.map(|name| format!(" {name}")).unwrap_or_default()
                    ),
                    old.get(nth),
                    new.get(nth),
                );
            }
        }
        _ => found.push((at.into(), change(&old.to_string(), &new.to_string()))),
    }
}

/// Rows are matched by key, so that a moved or missing row does not make the others differ.
fn rows(old: &[u8], new: &[u8], key: &[&str]) -> Option<Vec<String>> {
    let read = |bytes: &[u8]| {
        let mut reader = csv::Reader::from_reader(bytes);
        let header: Vec<String> = reader.headers().ok()?.iter().map(Into::into).collect();
        let mut seen = HashMap::new();
        let keyed = reader.records().map(|record| {
            let cells: HashMap<String, String> =
                header.iter().cloned().zip(record.ok()?.iter().map(Into::into)).collect();
            let name = text::joined(
                key.iter().filter_map(|column| Some(format!("{column} {}", cells.get(*column)?))),
                ", ",
            );
            let repeats =
                *seen.entry(name.clone()).and_modify(|repeats| *repeats += 1).or_insert(1);
            Some((
                if repeats > 1 { format!("{name} (row {repeats} of these)") } else { name },
                cells,
            ))
        });
        let keyed = keyed.collect::<Option<Vec<_>>>()?;
        Some((header, keyed))
    };
    let ((old_header, old), (header, new)) = (read(old)?, read(new)?);
    let mut found = Vec::from_iter(
        (old_header != header)
            .then(|| format!("columns: {}", change(&old_header.join(","), &header.join(",")))),
    );
    let mut left: HashMap<_, _> = old.iter().map(|(name, cells)| (name, cells)).collect();
    for (name, cells) in &new {
        let Some(before) = left.remove(name) else {
            found.push(format!("{name}: only the fresh build has this row"));
            continue;
        };
        let changed = header
            .iter()
            .filter_map(|column| Some((column, before.get(column)?, &cells[column])))
            .filter(|(_, old, new)| old != new);
        found.extend(
            changed.map(|(column, old, new)| format!("{name}, {column}: {}", change(old, new))),
        );
    }
    found.extend(
        old.iter()
            .filter(|(name, _)| left.contains_key(name))
            .map(|(name, _)| format!("{name}: the fresh build has no such row")),
    );
    Some(found)
}

fn lines(old: &[u8], new: &[u8]) -> String {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    if old.replace("\r\n", "\n") == new {
        return "only its line ends differ; see .gitattributes".into();
    }
    let (old, new): (Vec<_>, Vec<_>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let operations = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let changes: Vec<_> =
        operations.iter().filter(|operation| operation.tag() != similar::DiffTag::Equal).collect();
    let Some(first) = changes.first() else { return "its bytes differ".into() };
    let side = |lines: &[&str]| {
        lines.first().map_or("nothing".into(), |line| format!("`{}`", line.trim_end_matches('\n')))
    };
    let more = if changes.len() > 1 {
        format!(", and {}", text::counted(changes.len() as u64 - 1, "later place"))
    } else {
        String::new()
    };
    format!(
        "line {}: {}{more}",
        first.old_range().start + 1,
        change(&side(&old[first.old_range()]), &side(&new[first.new_range()]))
    )
}
