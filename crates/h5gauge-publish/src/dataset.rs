//! A study's CSV and JSON.

use anyhow::Result;
use h5gauge_report::csv::spreadsheet_safe;
use h5gauge_study::{ColumnType, Results, cell_text, sha256};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::about::{Citation, Replicated, Site};
use crate::fields::{Date, Text, Url};
use crate::traces::Trace;
use crate::workspace::Study;

pub(crate) const GENERATOR_PATH: &str = "/generator.txt";

/// The header is bare and every cell is quoted, as in the dataset that the first study replicates.
pub(crate) fn csv(results: &Results) -> Result<Vec<u8>> {
    let header = format!("{}\n", results.published.join(",")).into_bytes();
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(header);
    for row in &results.table.rows {
        let cell = |name: &String| {
            row[name]
                .as_str()
                .map_or_else(|| cell_text(&row[name]), |text| spreadsheet_safe(text).into())
        };
        writer.write_record(results.published.iter().map(cell))?;
    }
    Ok(writer.into_inner()?)
}

pub(crate) fn requirements(trace: &Trace) -> String {
    let lines = trace.raw.locked.iter().map(|library| {
        format!("{} {} sha256:{}\n", library.name, library.version, library.checksum)
    });
    format!(
        "# The measuring libraries: each Rust crate's name, version and checksum.\n{}",
        lines.collect::<String>()
    )
}

/// A study's results, with all that is needed to check them. Each path is from the site's root.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "An h5gauge dataset")]
pub(crate) struct Published {
    #[schemars(extend("const" = 1))]
    schema_version: u32,
    pub(crate) slug: String,
    pub(crate) title: Text,
    pub(crate) summary: Text,
    pub(crate) published: Date,
    pub(crate) updated: Date,
    /// When these results were first obtained.
    generated_at: String,
    evidence_type: &'static str,
    pub(crate) license: Text,
    pub(crate) license_url: Url,
    pub(crate) human_page: String,
    source_url: String,
    pub(crate) download_path: String,
    pub(crate) raw_path: String,
    pub(crate) code_path: String,
    pub(crate) requirements_path: String,
    generator_path: &'static str,
    row_count: usize,
    pub(crate) columns: Vec<PublishedColumn>,
    rows: Vec<Map<String, Value>>,
    pub(crate) method: Text,
    limits: Vec<Text>,
    pub(crate) environment: Map<String, Value>,
    fixture: Value,
    pub(crate) hashes: Hashes,
    pub(crate) citations: Vec<Citation>,
    /// How each column of findings was obtained.
    #[schemars(with = "std::collections::BTreeMap<String, h5gauge_model::Evidence>")]
    evidence: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replicates: Option<Replicated>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PublishedColumn {
    pub(crate) name: &'static str,
    #[serde(rename = "type")]
    pub(crate) kind: ColumnType,
    pub(crate) description: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hashes {
    source_sha256: Sha256,
    raw_sha256: Sha256,
    pub(crate) csv_sha256: Sha256,
    requirements_sha256: Sha256,
    generator_sha256: Sha256,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Sha256(#[schemars(pattern(r"^[0-9a-f]{64}$"))] pub(crate) String);

impl Published {
    pub(crate) fn new(
        site: &Site,
        study: &Study,
        trace: &Trace,
        results: &Results,
        csv: &[u8],
        generator: &str,
    ) -> Result<Self> {
        let (slug, about) = (&study.slug, &study.about);
        let columns: Vec<_> =
            results.published.iter().filter_map(|name| results.table.column(name)).collect();
        let row = |row: &Map<String, Value>| {
            results.published.iter().map(|name| (name.clone(), row[name].clone())).collect()
        };
        let mut environment: Map<String, Value> =
            serde_json::from_value(serde_json::to_value(&trace.raw.library)?)?;
        environment.extend(serde_json::from_value::<Map<_, _>>(serde_json::to_value(
            &trace.provenance.host,
        )?)?);
        let hash = |bytes: &[u8]| Sha256(sha256(bytes));
        let page = site.url(&format!("/analyses/{slug}/"));
        Ok(Self {
            schema_version: 1,
            slug: slug.clone(),
            title: about.title.clone(),
            summary: about.summary.clone(),
            published: about.published.clone(),
            updated: about.updated.clone(),
            generated_at: trace.provenance.generated_at.clone(),
            evidence_type: results.evidence_type,
            license: about.license.clone(),
            license_url: about.license_url.clone(),
            human_page: page.clone(),
            source_url: page,
            download_path: format!("/data/datasets/{slug}.csv"),
            raw_path: format!("/research/{slug}/raw.json"),
            code_path: format!("/research/{slug}/study.toml"),
            requirements_path: format!("/research/{slug}/requirements.txt"),
            generator_path: GENERATOR_PATH,
            row_count: results.table.rows.len(),
            columns: columns
                .iter()
                .map(|it| PublishedColumn {
                    name: it.name,
                    kind: it.kind,
                    description: it.description,
                })
                .collect(),
            rows: results.table.rows.iter().map(row).collect(),
            method: about.method.clone(),
            limits: about.limits.clone(),
            environment,
            fixture: results.fixture.clone(),
            hashes: Hashes {
                source_sha256: hash(study.source.text.as_bytes()),
                raw_sha256: hash(trace.text.as_bytes()),
                csv_sha256: hash(csv),
                requirements_sha256: hash(requirements(trace).as_bytes()),
                generator_sha256: hash(generator.as_bytes()),
            },
            citations: about.citations.clone(),
            evidence: columns
                .iter()
                .filter_map(|column| Some((column.name.into(), column.evidence?.name().into())))
                .collect(),
            replicates: about.replicates.clone(),
        })
    }

    pub(crate) fn json_path(&self) -> String {
        format!("/data/datasets/{}.json", self.slug)
    }
}
