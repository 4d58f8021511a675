//! The lines that `check --format json` printed earlier, perhaps on several machines.

use std::cell::Cell;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use h5gauge_file::check::Report;
use h5gauge_model::text::{self, printable};
use h5gauge_model::{limits, url};
use serde::Deserialize;

const STANDARD_INPUT: &str = "-";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    schema_version: u32,
    #[serde(flatten)]
    report: Report,
}

/// Fails once one report has taken too much.
struct Limited<'a, R> {
    text: R,
    taken: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.taken.get() > limits::SAVED_REPORT_BYTES {
            let most = text::bytes(limits::SAVED_REPORT_BYTES);
            return Err(std::io::Error::other(format!("a report in it is over {most}")));
        }
        self.text.read(buffer).inspect(|read| self.taken.update(|taken| taken + *read as u64))
    }
}

pub fn is_saved(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_file = !path.is_dir() && !url::is_url(path.as_os_str().as_encoded_bytes());
    path == STANDARD_INPUT || ["json", "jsonl", "ndjson"].contains(&&*ending) && is_file
}

/// Shows each report, and ends with an error if the lines are spoilt.
pub fn each_report(path: &Path, mut each: impl FnMut(Result<Report>) -> Result<()>) -> Result<()> {
    let name = printable(&path.to_string_lossy()).into_owned();
    let bytes: Box<dyn Read> = match std::fs::File::open(path) {
        _ if path == STANDARD_INPUT => Box::new(std::io::stdin()),
        Ok(file) => Box::new(file),
        Err(error) => {
            return each(Err(anyhow!("{name}: cannot open it: {error}. Name a readable file")));
        }
    };
    // PowerShell redirects to UTF-16, with a byte-order mark.
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
    let taken = Cell::new(0);
    let text = BufReader::new(Limited { text, taken: &taken });
    let mut lines = serde_json::Deserializer::from_reader(text).into_iter::<Line>().peekable();
    if lines.peek().is_none() {
        return each(Err(anyhow!("{name}: it is empty. Check the command that wrote it")));
    }
    let advice = "Give the lines that `h5gauge check --format json` prints, whole";
    let checked = |line: serde_json::Result<Line>| {
        let line =
            line.map_err(|error| anyhow!("{name}: {}. {advice}", printable(&error.to_string())))?;
        ensure!(line.schema_version == 1, "{name}: a newer h5gauge wrote it. Upgrade this one");
        Ok(line.report)
    };
    for report in lines.map(checked) {
        taken.set(0);
        let is_spoilt = report.is_err();
        each(report)?;
        if is_spoilt {
            break;
        }
    }
    Ok(())
}
