//! What the command says of itself: its help, by task, and a way on from a mistaken first word.

use std::path::Path;

use clap::CommandFactory;
use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use h5gauge_model::{quote, text, url};

use crate::arguments::Arguments;

const TASKS: [(&str, &[&str]); 5] = [
    ("Look at a file, a folder or a URL", &["check", "storage", "attrs"]),
    ("Find why it is slow", &["reads", "writes", "remote", "record"]),
    ("Mend it", &["advise", "repack", "run"]),
    ("Publish a finding", &["init", "new", "publish", "verify"]),
    ("Set up", &["completions"]),
];

pub(crate) fn command() -> clap::Command {
    let version = format!("{} (HDF5 {})", env!("CARGO_PKG_VERSION"), h5gauge_core::hdf5_version());
    let command = Arguments::command().version(&*version.leak());
    let template = help_by_task(&command);
    command.help_template(template)
}

/// Clap has no headings for subcommands.
fn help_by_task(command: &clap::Command) -> StyledStr {
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());
    let line = |found: &clap::Command| {
        let about = found.get_about().cloned().unwrap_or_default();
        format!("  {literal}{:<11}{literal:#}  {about}\n", found.get_name())
    };
    let tasks = TASKS.map(|(task, names)| {
        let lines = names.iter().filter_map(|name| command.find_subcommand(name)).map(line);
        format!("{heading}{task}:{heading:#}\n{}\n", String::from_iter(lines))
    });
    let options = format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{options}", tasks.concat()).into()
}

/// What to say if a file, a folder or a URL stands where the command belongs.
pub(crate) fn missing_command(error: &clap::Error) -> Option<String> {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand) else {
        return None;
    };
    let is_path = word.contains(['.', '/']) || Path::new(word).exists();
    (is_path && error.kind() == ErrorKind::InvalidSubcommand).then(|| {
        format!(
            "{} needs a command before it. To see what is wrong with it, run:\n  h5gauge check {}\n`h5gauge --help` lists the others.",
            text::printable(&url::concealed(word)),
            quote::shell_path(word)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_lists_each_command_once() {
        let mut command = command();
        let help = command.render_help().to_string();
        let shown =
            command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
        for name in shown.map(clap::Command::get_name) {
            assert_eq!(help.matches(&format!("\n  {name} ")).count(), 1, "{name}");
        }
    }
}
