//! Which requests take a URL. A worker answers them under a name that has no signature.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail};
use h5gauge_model::text::printable;
use h5gauge_model::{bucket, url};

use super::request::Request;
use crate::{Question, Subject};

const DOWNLOAD: &str = "Download it, and give its path";

/// Refuses a URL where none will do, and says what will.
pub(super) fn check(request: &Request) -> Result<()> {
    let refuse = |name: Option<&OsStr>, why: &str, remedy: &str| match name {
        Some(name) if url::is_url(name.as_encoded_bytes()) => {
            bail!("{}: {why}. {remedy}", printable(&url::concealed(&name.to_string_lossy())))
        }
        _ => Ok(()),
    };
    let no_trace = |trace| refuse(trace, "a trace must be a local file", DOWNLOAD);
    match request {
        Request::RemoteTrace { trace, .. }
        | Request::Reads(Question { subject: Subject::Trace(trace), .. })
        | Request::Advise(Question { subject: Subject::Trace(trace), .. }, _) => {
            no_trace(Some(trace))
        }
        Request::Reads(question) => refuse(
            question.subject.path(),
            "`reads` measures a local file",
            "Download it, or ask `h5gauge advise` or `h5gauge remote`, which take a URL",
        ),
        Request::Writes(question) => refuse(
            question.about.subject.path(),
            "writes are counted on a local file",
            "Download it, or describe the array with --shape, --chunks and --dtype",
        ),
        Request::Repack(order) => {
            refuse(Some(&order.source), "`repack` reads all of a local file", DOWNLOAD)?;
            let remedy = "Name a path, and upload the copy from there";
            refuse(Some(&order.output), "`repack` writes a local file", remedy)?;
            no_trace(order.trace.as_deref())
        }
        _ => match request.path().filter(|name| !url::is_http(name.as_encoded_bytes())) {
            Some(name) => refuse(
                Some(name),
                "h5gauge reads only http and https",
                &bucket::way_to_https(&name.to_string_lossy()),
            ),
            None => Ok(()),
        },
    }
}

/// Takes the URL out of a request, and leaves the name that reports give it.
pub(super) fn take(request: &mut Request) -> Option<String> {
    let file: &mut OsString = match request {
        Request::Storage { file, .. }
        | Request::Attrs { file, .. }
        | Request::Survey { file, .. }
        | Request::Check { file, .. }
        | Request::Remote { file, .. }
        | Request::TryFilters { file, .. }
        | Request::Advise(Question { subject: Subject::File { file, .. }, .. }, _) => file,
        _ => return None,
    };
    let given =
        url::is_http(file.as_encoded_bytes()).then(|| file.to_string_lossy().to_string())?;
    *file = url::concealed(&given).into();
    Some(given)
}
