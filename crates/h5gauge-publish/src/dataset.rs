//! A study's CSV and JSON.

use anyhow::Result;
use h5gauge_report::csv::spreadsheet_safe;
use h5gauge_study::{Column, ColumnType, Results, cell_text, sha256};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::about::Site;
use crate::citations::{Citation, revision};
use crate::fields::{Date, Text, Url};
use crate::replications::{Replication, SCRIPT_PATH};
use crate::story::Story;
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

/// The libraries and the host, as one object.
pub(crate) fn environment(trace: &Trace) -> Result<Map<String, Value>> {
    let mut environment: Map<String, Value> = serde_json::from_value(json!(trace.raw.library))?;
    environment.extend(serde_json::from_value::<Map<_, _>>(json!(trace.provenance.host))?);
    Ok(environment)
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
    pub(crate) replicates: Option<Original>,
    /// A short hash that changes whenever the rows, the method, the limits or the citations do.
    #[serde(default)]
    pub(crate) revision: String,
    /// A script that repeats the measurements on h5py alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    replicate_path: Option<&'static str>,
    #[serde(default)]
    replications: Vec<Replication>,
    /// The columns that the pages show and the CSV lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extra_columns: Vec<PublishedColumn>,
    /// Their cells: one object for each of `rows`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extra_rows: Vec<Map<String, Value>>,
}

/// The work that a study replicates.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Original {
    title: Text,
    creator: Text,
    pub(crate) url: Url,
    license: Text,
    /// Checked to equal `hashes.csvSha256`.
    #[serde(skip_serializing_if = "Option::is_none")]
    csv_sha256: Option<Sha256>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PublishedColumn {
    pub(crate) name: &'static str,
    #[serde(rename = "type")]
    pub(crate) kind: ColumnType,
    pub(crate) description: &'static str,
}

impl From<&Column> for PublishedColumn {
    fn from(column: &Column) -> Self {
        Self { name: column.name, kind: column.kind, description: column.description }
    }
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
        story: &Story,
        csv: &[u8],
        generator: &str,
    ) -> Result<Self> {
        let (slug, about) = (&study.slug, &study.about);
        let named = |name: &String| results.table.column(name).copied();
        let columns: Vec<_> = results.published.iter().filter_map(named).collect();
        let is_extra = |column: &&Column| !results.published.iter().any(|name| name == column.name);
        let extra: Vec<_> = story.columns_used.iter().filter(is_extra).copied().collect();
        let rows_of = |columns: &[Column]| -> Vec<Map<String, Value>> {
            let row = |row: &Map<String, Value>| {
                columns.iter().map(|it| (it.name.into(), row[it.name].clone())).collect()
            };
            results.table.rows.iter().map(row).collect()
        };
        let citations = &story.article.citations;
        let claims = json!([rows_of(&columns), about.method, about.limits, citations]);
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
            columns: columns.iter().map(Into::into).collect(),
            rows: rows_of(&columns),
            method: about.method.clone(),
            limits: about.limits.clone(),
            environment: environment(trace)?,
            fixture: results.fixture.clone(),
            hashes: Hashes {
                source_sha256: hash(study.source.text.as_bytes()),
                raw_sha256: hash(trace.text.as_bytes()),
                csv_sha256: hash(csv),
                requirements_sha256: hash(requirements(trace).as_bytes()),
                generator_sha256: hash(generator.as_bytes()),
            },
            citations: citations.clone(),
            evidence: columns
                .iter()
                .chain(&extra)
                .filter_map(|column| Some((column.name.into(), column.evidence?.name().into())))
                .collect(),
            replicates: about.replicates.clone().map(|it| Original {
                title: it.title,
                creator: it.creator,
                url: it.url,
                license: it.license,
                csv_sha256: it.csv_sha256.map(|stated| Sha256(stated.0)),
            }),
            revision: revision(&claims),
            replicate_path: study.spec.replication_script().map(|_| SCRIPT_PATH),
            replications: study
                .replications
                .iter()
                .flatten()
                .flat_map(|it| it.judge(results))
                .collect(),
            extra_columns: extra.iter().map(Into::into).collect(),
            extra_rows: if extra.is_empty() { Vec::new() } else { rows_of(&extra) },
        })
    }

    pub(crate) fn json_path(&self) -> String {
        format!("/data/datasets/{}.json", self.slug)
    }
}
