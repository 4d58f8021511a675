//! `h5gauge advise`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use h5gauge_engine::worker::Request;
use h5gauge_engine::{AdviceOptions, AdviceReport, Answers, Question, Subject, Survey, settings};
use h5gauge_model::advice::Action;
use h5gauge_model::{Reader, text};
use h5gauge_record::Setting;

use crate::asking::ask;
use crate::flags::{Reading, Reporting};
use crate::outcome::Outcome;
use crate::output::{self, Printer};

/// Rank the fixes for a slow read, each with its gain and price. With no pattern, list a file's traps
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge advise scan.h5
  h5gauge advise scan.h5 /data --pattern rows --reader hdf5-1.14
  h5gauge advise --shape 98128x277x349 --dtype f4 --pattern time-series --pattern frames@2
  h5gauge advise --trace job.trace --save cache.toml")]
pub(crate) struct Arguments {
    /// The most bytes that an advised cache or block may hold
    #[arg(long, value_name = "SIZE", value_parser = text::parse_size, default_value = "256MiB")]
    max_cache: u64,
    /// The most bytes that an advised chunk may hold
    #[arg(long, value_name = "SIZE", value_parser = text::parse_size, default_value = "1MiB")]
    max_chunk: u64,
    /// Rank chunk shapes, and leave the cache aside. Implied by several patterns
    #[arg(long)]
    shapes_only: bool,
    /// Write the advice as settings for `h5gauge run`
    #[arg(long, value_name = "SETTINGS")]
    save: Option<PathBuf>,
    /// Write the question as a study, into a new folder such as research/my-finding
    #[arg(long, value_name = "DIR")]
    study: Option<PathBuf>,
    /// Exit with 1 if there is a trap or, with a pattern, if a cache setting would help
    #[arg(long)]
    pub(crate) check: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    if !arguments.reading.has_reads() && arguments.reading.file.is_some() {
        return survey(&arguments);
    }
    let Arguments { max_cache, max_chunk, save, study, check, reading, reporting, .. } = &arguments;
    let question = reading.question(reporting)?;
    let unwritten = matches!(question.subject, Subject::Imagined { chunks: None, .. });
    let shapes_only = arguments.shapes_only || unwritten || question.subject.patterns().len() > 1;
    ensure!(
        !shapes_only || (save.is_none() && study.is_none()),
        "--save and --study are about the cache, so they need chunks and one pattern"
    );
    ensure!(
        save.is_none() || question.subject.path().is_some(),
        "--save needs a file or a trace, which names the dataset"
    );
    save.as_deref().map(settings::check_destination).transpose()?;

    let options = AdviceOptions { max_cache: *max_cache, max_chunk: *max_chunk, shapes_only };
    let request = Request::Advise(question.clone(), options);
    let answers: Answers<AdviceReport> = ask(&request, reporting.timeout, "reads")?;
    if let Some(path) = save {
        save_settings(path, &answers)?;
    }
    super::reads::print("advise", *reporting, &answers)?;
    if let Some(folder) = study {
        let worst =
            answers.datasets.iter().find(|it| needs_change(it)).or(answers.datasets.first());
        let worst = worst.context("nothing was read, so there is no study to write")?;
        write_study(folder, &question, worst)?;
    }
    Ok(Outcome::of_check(!check || !answers.datasets.iter().any(needs_change)))
}

fn needs_change(report: &AdviceReport) -> bool {
    report.recommended.as_ref().is_some_and(|it| it.action != Action::None)
}

fn write_study(folder: &Path, question: &Question, report: &AdviceReport) -> Result<()> {
    h5gauge_engine::study::write(folder, question, report)?;
    if matches!(question.subject, Subject::Trace(_)) {
        let copy = h5gauge_engine::study::RECORDED;
        output::warn(&format!(
            "{copy} holds the paths of your files; look at it before you share it"
        ));
    }
    output::inform(&format!(
        "wrote the study in {}. Publish it with `h5gauge publish`",
        folder.display()
    ));
    Ok(())
}

fn save_settings(path: &Path, answers: &Answers<AdviceReport>) -> Result<()> {
    let setting = |report: &AdviceReport| {
        let file = PathBuf::from(report.about.file.as_ref()?);
        Some(Setting {
            file: file.canonicalize().ok(),
            dataset: report.about.dataset.clone()?,
            cache: report.applicable()?.cache,
        })
    };
    let settings: Vec<Setting> = answers.datasets.iter().filter_map(setting).collect();
    let saved = text::counted(settings.len() as u64, "setting");
    settings::save(path, settings)?;
    output::inform(&format!("saved {saved} in {}", path.display()));
    Ok(())
}

fn survey(Arguments { save, study, check, reading, reporting, .. }: &Arguments) -> Result<Outcome> {
    ensure!(
        save.is_none() && study.is_none(),
        "--save and --study need a pattern, such as --pattern rows, or a --trace"
    );
    let request = Request::Survey {
        file: reading.file.clone().unwrap_or_default().into(),
        dataset: reading.dataset.clone(),
        readers: reading.reader.map_or(Reader::KNOWN.into(), |reader| vec![reader]),
        overrides: reading.overrides()?,
    };
    let survey: Survey = ask(&request, reporting.timeout, "datasets")?;
    output::warn_of(&survey.file, &survey.warnings);
    let mut printer = Printer::new("advise", *reporting);
    printer.print(&survey)?;
    printer.finish().map(|()| Outcome::of_check(!check || survey.traps.is_empty()))
}
