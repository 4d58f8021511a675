//! A scratch folder to run `h5gauge` in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) const H5GAUGE: &str = env!("CARGO_BIN_EXE_h5gauge");
pub(crate) const STUDY: &str = "hdf5-chunk-cache-reads";

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |file: walkdir::DirEntry| {
        (file.path().strip_prefix(folder).unwrap().into(), std::fs::read(file.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Asserts the exit status, and that each of `words` is in the output.
    #[track_caller]
    pub(crate) fn gives(self, status: i32, words: &[&str]) -> Self {
        let all = format!("{}{}", self.out, self.err);
        let unwrapped = all.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(self.status, Some(status), "{all}");
        words.iter().for_each(|word| {
            assert!(all.contains(word) || unwrapped.contains(word), "no {word:?} in:\n{all}")
        });
        self
    }
}

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn copy_of(folder: &Path) -> Self {
        let scratch = Self::new();
        for (path, bytes) in files_under(folder) {
            scratch.write(path.to_str().unwrap(), bytes);
        }
        scratch
    }

    /// The written files of a frozen copy of the chunk-cache study, which no maintainer edits.
    pub(crate) fn workspace() -> Self {
        let scratch = Self::copy_of(&repository().join("crates/h5gauge-publish/tests/frozen"));
        for measured in ["raw.json", "provenance.json"] {
            std::fs::remove_file(scratch.path(&format!("research/{STUDY}/{measured}"))).unwrap();
        }
        scratch
    }

    pub(crate) fn published() -> Self {
        let scratch = Self::workspace();
        scratch.run("publish").gives(0, &[]);
        scratch
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), bytes).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub(crate) fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "no {old:?} in {file}");
        self.write(file, self.read(file).replacen(old, new, 1));
    }

    /// Writes a file from the lines of a `[fixture]` table.
    pub(crate) fn fixture(&self, file: &str, table: &str) -> Vec<u8> {
        let image = h5gauge_core::fixture::generate(&toml::from_str(table).unwrap()).unwrap();
        self.write(file, &image);
        image
    }

    /// Writes a file with the library, in the oldest format.
    pub(crate) fn hdf5(&self, file: &str, fill: impl FnOnce(&hdf5::File)) {
        self.write(file, "");
        fill(&unlocked().with_fapl(|it| it.libver_earliest()).create(self.path(file)).unwrap());
        self.renew(file);
    }

    /// Gives a closed file's name to a copy. A process that another test started meanwhile may
    /// still hold the library's descriptor, and `repack` would take it for a writer.
    pub(crate) fn renew(&self, file: &str) {
        let bytes = std::fs::read(self.path(file)).unwrap();
        std::fs::remove_file(self.path(file)).unwrap();
        self.write(file, bytes);
    }

    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(self.0.path())
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for variable in ["GITHUB_ACTIONS", "SOURCE_DATE_EPOCH", "CLICOLOR_FORCE", "COLUMNS"] {
            command.env_remove(variable);
        }
        for variable in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(variable).env_remove(variable.to_uppercase());
        }
        command.current_dir(&self.0);
        command
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(H5GAUGE);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs a shell script that finds `h5gauge` on its PATH.
    pub(crate) fn shell(&self, script: &str) -> Run {
        let path = format!(
            "{}:{}",
            Path::new(H5GAUGE).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        Run::of(self.program("bash").args(["-ec", script]).env("PATH", path))
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --format json")).gives(0, &[]).out)
            .unwrap()
    }
}

pub(crate) fn causes(report: &Value) -> Vec<&str> {
    report["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["cause"].as_str().unwrap())
        .collect()
}

/// A process that another test starts would inherit a writer's lock, and keep the file looking live.
pub(crate) fn unlocked() -> hdf5::FileBuilder {
    hdf5::File::with_options().with_fapl(|it| it.file_locking(false)).clone()
}
