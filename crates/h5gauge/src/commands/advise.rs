//! `h5gauge advise`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use h5gauge_engine::worker::{Reply, Request};
use h5gauge_engine::writes::{
    WriteAdviceOptions, WriteAnswers, WriteHabits, WriteQuestion, WritesReport,
};
use h5gauge_engine::{
    AdviceOptions, AdviceReport, Answers, Question, Setup, Subject, Survey, settings,
};
use h5gauge_model::advice::Action;
use h5gauge_model::{CacheSettings, Reader, text, url};
use h5gauge_record::Setting;

use crate::asking::reply_to;
use crate::flags::{Reading, Reporting, Writing, weighted};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use crate::views::ReadsAndWrites;

/// Rank the fixes for slow reads or writes, each with its gain and price
///
/// With no pattern, it lists the reads of a file that would be slow.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge advise scan.h5
  h5gauge advise scan.h5 /data --pattern rows --reader hdf5-1.14
  h5gauge advise --shape 98128x277x349 --dtype f4 --pattern time-series --pattern frames@2
  h5gauge advise --write --shape 200x8 --chunks 100x8 --dtype f4 --pattern rows --flush-every 1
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
    /// The pattern is one of writes, as for `h5gauge writes`. With a trace, leave its reads aside
    #[arg(long, conflicts_with_all = ["study", "shapes_only"])]
    write: bool,
    /// A pattern that will read what is written, with an optional @TIMES. It weighs the chunk shape
    #[arg(long, value_name = "PATTERN", requires = "write", allow_hyphen_values = true)]
    then_read: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    if arguments.write {
        return advise_on_writes(&arguments);
    }
    ensure!(
        arguments.writing.habits() == WriteHabits::default(),
        "--append, --flush-every and --swmr describe writes: add --write"
    );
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
    let is_served = question.subject.path().is_some_and(|it| url::is_url(it.as_encoded_bytes()));
    ensure!(
        !is_served || (save.is_none() && study.is_none()),
        "--save and --study name a local file. Download this one, and give its path"
    );
    check_saving(save.as_deref(), &question)?;

    let options = AdviceOptions { max_cache: *max_cache, max_chunk: *max_chunk, shapes_only };
    let request = Request::Advise(question.clone(), options);
    let Reply::<Answers<AdviceReport>> { answer: answers, fetching, .. } =
        reply_to(&request, reporting.timeout, "reads")?;
    let writes =
        match answers.program.as_ref().is_some_and(|it| it.write_seconds > 0.0) && !shapes_only {
            true => ask_about_writes(&arguments, question.clone())?,
            false => WriteAnswers::default(),
        };
    if let Some(path) = save {
        // The advice on a dataset's writes has taken its reads into account, and so comes first.
        let of_reads =
            answers.datasets.iter().filter_map(|it| Some((&it.about, it.applicable()?.cache)));
        save_settings(path, caches_for(&writes).chain(of_reads))?;
    }
    let mut printer = Printer::new("advise", *reporting);
    printer.after(fetching);
    if writes.datasets.is_empty() {
        super::reads::print(printer, &answers)?;
    } else {
        let further = writes.warnings.iter().filter(|it| !answers.warnings.contains(it));
        answers.warnings.iter().chain(further).for_each(|warning| output::warn(warning));
        printer.print(&ReadsAndWrites { reads: &answers, writes: &writes })?;
        printer.finish()?;
    }
    if let Some(folder) = study {
        let worst =
            answers.datasets.iter().find(|it| needs_change(it)).or(answers.datasets.first());
        let worst = worst.context("nothing was read, so there is no study to write")?;
        write_study(folder, &question, worst)?;
    }
    let helps = answers.datasets.iter().any(needs_change) || caches_for(&writes).next().is_some();
    Ok(Outcome::of_check(!check || !helps))
}

fn advise_on_writes(arguments: &Arguments) -> Result<Outcome> {
    let Arguments { save, check, reading, reporting, .. } = arguments;
    let question = super::writes::described(reading, reporting)?;
    check_saving(save.as_deref(), &question)?;
    let answers = ask_about_writes(arguments, question)?;
    if let Some(path) = save {
        save_settings(path, caches_for(&answers))?;
    }
    super::writes::print("advise", *reporting, &answers)?;
    Ok(Outcome::of_check(!check || caches_for(&answers).next().is_none()))
}

fn check_saving(save: Option<&Path>, question: &Question) -> Result<()> {
    let Some(path) = save else { return Ok(()) };
    let is_named = question.subject.path().is_some();
    ensure!(is_named, "--save needs a file or a trace, which names the dataset");
    settings::check_destination(path)
}

fn ask_about_writes(arguments: &Arguments, about: Question) -> Result<WriteAnswers> {
    let Arguments { max_cache, max_chunk, then_read, writing, reporting, .. } = arguments;
    let later = then_read.iter().map(|pattern| weighted(pattern, None)).collect::<Result<_>>()?;
    let advice = Some(WriteAdviceOptions { max_cache: *max_cache, max_chunk: *max_chunk, later });
    super::writes::answers(WriteQuestion { about, habits: writing.habits(), advice }, reporting)
}

fn caches_for(writes: &WriteAnswers) -> impl Iterator<Item = (&Setup, CacheSettings)> {
    writes.datasets.iter().filter_map(|it: &WritesReport| Some((&it.about, it.applicable()?)))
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

fn save_settings<'a>(
    path: &Path,
    caches: impl Iterator<Item = (&'a Setup, CacheSettings)>,
) -> Result<()> {
    let setting = |(about, cache): (&Setup, CacheSettings)| {
        let file = PathBuf::from(about.file.as_ref()?).canonicalize().ok();
        Some(Setting {
            file,
            dataset: about.dataset.clone().filter(|name| !name.is_empty())?,
            cache,
        })
    };
    let settings: Vec<Setting> = caches.filter_map(setting).collect();
    let saved = text::counted(settings.len() as u64, "setting");
    let why = match settings.is_empty() {
        true => {
            ": no cache helps by itself, so `h5gauge run` would change nothing. See the report's fixes"
        }
        false => "",
    };
    settings::save(path, settings)?;
    output::inform(&format!("saved {saved} in {}{why}", path.display()));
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
        readers: reading.cache.reader.map_or(Reader::KNOWN.into(), |reader| vec![reader]),
        overrides: reading.cache.overrides()?,
    };
    let Reply::<Survey> { answer: survey, fetching, .. } =
        reply_to(&request, reporting.timeout, "datasets")?;
    output::warn_of(&survey.file, &survey.warnings);
    let mut printer = Printer::new("advise", *reporting);
    printer.after(fetching).print(&survey)?;
    printer.finish().map(|()| Outcome::of_check(!check || survey.traps.is_empty()))
}
