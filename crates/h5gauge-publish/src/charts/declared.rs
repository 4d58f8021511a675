//! A `[[charts]]` entry of `about.toml`, drawn from the study's rows.

use std::collections::HashMap;

use h5gauge_model::text;
use h5gauge_report::charts::{Tone, matrix};
use h5gauge_study::{Blame, Problem, Results};
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Axis, Bar, Figure, Rows, Series, bars, is_bytes, lines, piece_map, shown, timeline};
use crate::fields::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Bars,
    Stacked,
    Lines,
    Matrix,
    Timeline,
    ByteMap,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Declared {
    pub(crate) id: String,
    kind: Kind,
    title: Text,
    note: Option<Text>,
    /// Keeps the rows in which each column has this value, or one of these values.
    #[serde(default, rename = "where")]
    conditions: Map<String, Value>,
    /// The column that names each bar, line, panel or row of a matrix. "case", unless given.
    label: Option<String>,
    /// The columns to draw: one for bars and a matrix, one or more for stacks and lines.
    #[serde(default)]
    pub(crate) values: Vec<String>,
    /// What the legend calls each of `values`.
    #[serde(default)]
    names: Vec<Text>,
    /// The column that runs across, for lines and a matrix.
    x: Option<String>,
    x_label: Option<Text>,
    y_label: Option<Text>,
    #[serde(default)]
    log_x: bool,
    #[serde(default)]
    log_y: bool,
    /// Make every stack as long as the chart.
    #[serde(default)]
    shares: bool,
}

impl Declared {
    pub(crate) fn draw(
        &self,
        rows: &Rows,
        results: &Results,
        tone_of: fn(&str) -> Tone,
    ) -> Result<Figure, Problem> {
        let chosen = rows.matching(&self.conditions).at("where")?;
        let label_column = self.label.as_deref().unwrap_or("case");
        rows.column(label_column).at("label")?;
        self.check_values(rows)?;
        let label = |row: &usize| shown(rows.cell(*row, label_column));
        let (title, details) = (&self.title.0, &results.details);

        let figure = match self.kind {
            Kind::Bars | Kind::Stacked => self.bars(rows, &chosen, &label),
            Kind::Lines => self.lines(rows, &chosen, &label)?,
            Kind::Matrix => self.matrix(rows, &chosen, &label, tone_of)?,
            Kind::Timeline => {
                let panels: Vec<_> =
                    chosen.iter().map(|row| (label(row), &details[*row].timeline[..])).collect();
                let traced = panels.iter().all(|panel| !panel.1.is_empty());
                Problem::unless(
                    traced,
                    "kind",
                    "a timeline needs measured rows from a study of reads with `trace = \"full\"`",
                )?;
                timeline(title, &panels)
            }
            Kind::ByteMap => {
                let files: Option<Vec<_>> = chosen
                    .iter()
                    .map(|row| Some((label(row), details[*row].byte_map.as_ref()?)))
                    .collect();
                piece_map(
                    title,
                    &files.ok_or_else(|| {
                        Problem::new(
                            "kind",
                            "a byte map needs a study of storage, or a full trace of reads",
                        )
                    })?,
                    &results.pieces(),
                )
            }
        };
        let evidence: IndexSet<_> = self
            .values
            .iter()
            .filter_map(|name| Some(rows.column(name).ok()?.evidence?.name()))
            .collect();
        let evidence = (!evidence.is_empty())
            .then(|| format!("Figures are {}.", text::joined(evidence, " and ")));
        let note = text::joined(self.note.iter().map(|note| note.0.clone()).chain(evidence), " ");
        Ok(if note.is_empty() { figure } else { figure.with_note(note) })
    }

    fn check_values(&self, rows: &Rows) -> Result<(), Problem> {
        for (nth, name) in self.values.iter().enumerate() {
            let fits = rows.is_numeric(name).at(nth).at("values")? || self.kind == Kind::Matrix;
            Problem::unless(
                fits,
                "values",
                format!("`{name}` is text: choose a column of numbers"),
            )?;
        }
        let (allowed, remedy) = match self.kind {
            Kind::Bars | Kind::Matrix => (1..=1, "give `values` one column"),
            Kind::Stacked | Kind::Lines => (1..=8, "give `values` from one to eight columns"),
            Kind::Timeline | Kind::ByteMap => {
                (0..=0, "this chart is drawn from the trace: remove `values`")
            }
        };
        Problem::unless(allowed.contains(&self.values.len()), "values", remedy)?;
        Problem::unless(
            self.names.is_empty() || self.names.len() == self.values.len(),
            "names",
            "give one name for each of `values`",
        )
    }

    fn x(&self, rows: &Rows) -> Result<&str, Problem> {
        let x = self
            .x
            .as_deref()
            .ok_or_else(|| Problem::new("kind", "add `x`, the column that runs across"))?;
        rows.column(x).at("x").map(|_| x)
    }

    fn name(&self, nth: usize) -> String {
        self.names.get(nth).map_or(&self.values[nth], |name| &name.0).clone()
    }

    fn bars(&self, rows: &Rows, chosen: &[usize], label: &dyn Fn(&usize) -> String) -> Figure {
        let bar = |row: &usize| {
            let values: Vec<f64> = self
                .values
                .iter()
                .filter_map(|name| {
                    rows.cell(*row, name).as_f64().or((self.kind == Kind::Stacked).then_some(0.0))
                })
                .collect();
            let total: f64 = values.iter().sum();
            let figure = if values.is_empty() {
                "none".into()
            } else if is_bytes(&self.values[0]) {
                text::bytes(total as u64)
            } else {
                text::rounded(total)
            };
            Bar { label: label(row), values, figure }
        };
        let parts: Vec<_> = (0..self.values.len())
            .filter(|_| self.kind == Kind::Stacked)
            .map(|nth| self.name(nth))
            .collect();
        bars(&self.title.0, &parts, &chosen.iter().map(bar).collect::<Vec<_>>(), self.shares)
    }

    /// Where several rows fall in one cell, the first is shown.
    fn matrix(
        &self,
        rows: &Rows,
        chosen: &[usize],
        label: &dyn Fn(&usize) -> String,
        tone_of: fn(&str) -> Tone,
    ) -> Result<Figure, Problem> {
        let x = self.x(rows)?;
        let (mut labels, mut columns, mut found) =
            (IndexSet::new(), IndexSet::new(), HashMap::new());
        for row in chosen {
            let (down, _) = labels.insert_full(label(row));
            let (across, _) = columns.insert_full(shown(rows.cell(*row, x)));
            found.entry((down, across)).or_insert_with(|| shown(rows.cell(*row, &self.values[0])));
        }
        let mut cells = vec![vec![String::new(); columns.len()]; labels.len()];
        for ((down, across), cell) in found {
            cells[down][across] = cell;
        }
        let [labels, columns] = [labels, columns].map(Vec::from_iter);
        Ok(matrix(&self.title.0, &labels, &columns, &cells, tone_of))
    }

    fn lines(
        &self,
        rows: &Rows,
        chosen: &[usize],
        label: &dyn Fn(&usize) -> String,
    ) -> Result<Figure, Problem> {
        let x = self.x(rows)?;
        Problem::unless(
            rows.is_numeric(x).at("x")?,
            "x",
            format!("`{x}` is text: choose a column of numbers"),
        )?;
        let labels: IndexSet<_> = chosen.iter().map(label).collect();
        let mut series = Vec::new();
        for line in &labels {
            for (nth, y) in self.values.iter().enumerate() {
                let points = chosen
                    .iter()
                    .filter(|row| label(row) == *line)
                    .filter_map(|row| rows.cell(*row, x).as_f64().zip(rows.cell(*row, y).as_f64()));
                let name = match (labels.len(), self.values.len()) {
                    (1, _) => self.name(nth),
                    (_, 1) => line.clone(),
                    _ => format!("{line}, {}", self.name(nth)),
                };
                series.push(Series { name, points: points.collect() });
            }
        }
        let axis = |label: &Option<Text>, column: &str, log| Axis {
            label: label.as_ref().map_or(column, |label| &label.0).into(),
            log,
            bytes: is_bytes(column),
        };
        Ok(lines(
            &self.title.0,
            &axis(&self.x_label, x, self.log_x),
            &axis(&self.y_label, &self.values[0], self.log_y),
            &series,
        ))
    }
}
