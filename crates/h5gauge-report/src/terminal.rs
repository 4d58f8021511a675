//! A document as text that fits the terminal. Every word from a file passes through `printable`.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};
use h5gauge_model::text::{self, printable};
use textwrap::core::display_width;

use crate::{Block, Document, Grid};

const WIDEST_PROSE: usize = 100;
const COLUMN_GAP: usize = 2;
/// A column of names is not shortened below this.
const NARROWEST: usize = 12;

struct Screen {
    width: usize,
    coloured: bool,
    text: String,
}

/// With `whole`, names are never shortened to fit.
pub fn render(document: &Document, whole: bool) -> String {
    let measured =
        terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let coloured = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let mut screen = Screen {
        width: asked.or(measured).unwrap_or(WIDEST_PROSE).max(40),
        coloured,
        text: String::new(),
    };

    let (bold, plain) = (Style::new().bold(), Style::new());
    screen.prose(&document.title, "", bold.underline());
    let mut under_heading = true;
    for block in document.blocks.iter().filter(|block| !matches!(block, Block::Chart(_))) {
        if !std::mem::replace(&mut under_heading, matches!(block, Block::Heading(_))) {
            screen.text.push('\n');
        }
        match block {
            Block::Lead(words) => screen.prose(words, "", bold),
            Block::Heading(words) => screen.prose(words, "", AnsiColor::Cyan.on_default().bold()),
            Block::Text(words) => screen.prose(words, "  ", plain),
            Block::Note(words) => screen.prose(words, "", plain.dimmed()),
            Block::Facts(facts) => screen.facts(facts),
            Block::Table(grid) => screen.table(grid, whole),
            Block::Finding { title, lines, code } => {
                screen.prose(title, "  ", AnsiColor::Yellow.on_default().bold());
                lines.iter().for_each(|line| screen.prose(line, "    ", plain));
                code.iter().for_each(|code| screen.code(code, "      "));
            }
            Block::Code { label, text } => {
                screen.prose(label, "  ", plain.dimmed());
                screen.code(text, "    ");
            }
            Block::Chart(_) => {}
        }
    }
    screen.text
}

impl Screen {
    fn line(&mut self, line: &str, style: Style) {
        let style = if self.coloured { style } else { Style::new() };
        self.text += &format!("{style}{}{style:#}\n", line.trim_end());
    }

    fn wrap(&mut self, words: &str, first: &str, later: &str, style: Style) {
        let options = textwrap::Options::new(self.width.min(WIDEST_PROSE))
            .initial_indent(first)
            .subsequent_indent(later);
        let options =
            options.word_splitter(textwrap::WordSplitter::NoHyphenation).break_words(false);
        textwrap::wrap(&printable(words), options).iter().for_each(|line| self.line(line, style));
    }

    fn prose(&mut self, words: &str, indent: &str, style: Style) {
        self.wrap(words, indent, indent, style);
    }

    /// Never wrapped, so that it can be pasted.
    fn code(&mut self, code: &str, indent: &str) {
        code.lines().for_each(|line| self.text.extend([indent, &printable(line), "\n"]));
    }

    fn facts(&mut self, facts: &[(String, String)]) {
        let widest =
            facts.iter().map(|(name, _)| display_width(name)).max().unwrap_or(0) + COLUMN_GAP;
        for (name, value) in facts {
            self.wrap(
                value,
                &format!("  {:widest$}", printable(name)),
                &" ".repeat(2 + widest),
                Style::new(),
            );
        }
    }

    fn table(&mut self, grid: &Grid, whole: bool) {
        let titles: Vec<String> = grid.header.iter().map(|column| column.0.clone()).collect();
        let rows = || std::iter::once(&titles).chain(&grid.rows);
        let widest = |column: usize| {
            rows().map(|row| display_width(&printable(&row[column]))).max().unwrap_or(0)
        };
        let mut widths: Vec<usize> = (0..titles.len()).map(widest).collect();
        while !whole && widths.iter().map(|width| width + COLUMN_GAP).sum::<usize>() > self.width {
            let names = (0..widths.len())
                .filter(|column| !grid.header[*column].1 && widths[*column] > NARROWEST);
            let Some(column) = names.max_by_key(|column| widths[*column]) else { break };
            widths[column] -= 1;
        }

        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        for row in rows() {
            table.add_row(
                row.iter()
                    .zip(&widths)
                    .map(|(cell, width)| text::shortened(&printable(cell), *width).into_owned()),
            );
        }
        for (column, (_, numeric)) in table.column_iter_mut().zip(&grid.header) {
            column.set_padding((COLUMN_GAP as u16, 0));
            column.set_cell_alignment(if *numeric {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        for (nth, line) in table.lines().enumerate() {
            self.line(&line, if nth == 0 { Style::new().dimmed() } else { Style::new() });
        }
    }
}
