//! Annotations, which GitHub Actions shows beside the files of a pull request.

use std::path::{Path, PathBuf};

use h5gauge_model::text::printable;

pub fn is_in_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|flag| flag == "true")
}

/// The way to a folder from the top of its repository, where GitHub looks for an annotated file.
pub fn from_repository(folder: &Path) -> PathBuf {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = real(folder);
    let checkout = folder.ancestors().find(|it| it.join(".git").exists()).map(Path::to_owned);
    let job = || real(std::env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into()).as_ref());
    folder.strip_prefix(checkout.unwrap_or_else(job)).map(Into::into).unwrap_or_default()
}

/// One line. `level` is `error` or `warning`.
pub fn annotation(level: &str, file: &Path, title: &str, message: &str) -> String {
    let data = |words: &str| printable(words).replace('%', "%25");
    let property = |words: &str| data(words).replace(':', "%3A").replace(',', "%2C");
    let file = property(&file.to_string_lossy());
    format!("::{level} file={file},title={}::{}", property(title), data(message))
}
