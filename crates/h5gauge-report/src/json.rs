//! JSON for files that are kept under version control.

use serde::Serialize;
use serde_json::Value;

/// JSON with each small value on one line, so that a trace is short and its diffs are readable.
pub fn to_compact_json(value: &impl Serialize) -> serde_json::Result<String> {
    fn write(value: &Value, depth: usize, out: &mut String) {
        let line = value.to_string();
        let entries: Vec<(String, &Value)> = match value {
            _ if depth > 0 && line.len() <= 320 => Vec::new(),
            Value::Array(items) if !items.iter().all(Value::is_number) => {
                items.iter().map(|item| (String::new(), item)).collect()
            }
            Value::Object(map) => map
                .iter()
                .map(|(key, item)| (format!("{}: ", Value::from(key.as_str())), item))
                .collect(),
            _ => Vec::new(),
        };
        if entries.is_empty() {
            return out.push_str(&line);
        }
        for (nth, (key, item)) in entries.into_iter().enumerate() {
            out.push_str(if nth == 0 { &line[..1] } else { "," });
            out.push_str(&format!("\n{}{key}", "  ".repeat(depth + 1)));
            write(item, depth + 1, out);
        }
        out.push_str(&format!("\n{}{}", "  ".repeat(depth), &line[line.len() - 1..]));
    }
    let mut out = String::new();
    write(&serde_json::to_value(value)?, 0, &mut out);
    Ok(out + "\n")
}
