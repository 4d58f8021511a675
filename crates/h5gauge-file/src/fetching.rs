//! What reading a file by its URL took, or why that failed. No failure here says anything of the file.

use h5gauge_model::limits;
use h5gauge_model::text::{count, printable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    /// With redirects and retries.
    pub requests: u64,
    pub bytes: u64,
    pub file_bytes: u64,
}

impl std::ops::AddAssign for Fetched {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.bytes += more.bytes;
        self.file_bytes = self.file_bytes.saturating_add(more.file_bytes);
    }
}

/// How an answer about a URL came about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fetching {
    pub fetched: Fetched,
    /// A sentence for each thing that was not looked at.
    pub skipped: Vec<String>,
}

/// No text in these comes from a URL, which may be signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unfetched {
    BadUrl,
    /// With the name of its variable.
    BadProxy(String),
    UnknownHost {
        by_proxy: bool,
    },
    Connection {
        why: String,
        by_proxy: bool,
    },
    Tls(String),
    TimedOut {
        seconds: u64,
    },
    BadRedirect,
    NotHttp,
    Status(u16),
    IgnoresRanges,
    WebPage,
    Compressed,
    OtherRange,
    Short {
        asked: u64,
        sent: u64,
    },
    /// With what differs.
    Changed(String),
    TooManyRequests,
}

impl std::fmt::Display for Unfetched {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const DOWNLOAD: &str = "Download the file, and give its path";
        const AGAIN: &str = "Try again, or download the file";
        let way = |by_proxy: bool| match by_proxy {
            true => "Check the URL, and the proxy that http_proxy, https_proxy or all_proxy names",
            false => "Check the URL and the network",
        };
        let (cause, remedy) = match self {
            Self::BadUrl => ("this is not a whole URL".into(), "Give all of it, in quotes"),
            Self::BadProxy(name) => {
                (format!("{name} names no proxy"), "Set it as in http://host:3128, or unset it")
            }
            Self::UnknownHost { by_proxy } => ("the host is not known".into(), way(*by_proxy)),
            Self::Connection { why, by_proxy } => {
                (format!("the connection failed: {why}"), way(*by_proxy))
            }
            Self::Tls(why) => (
                format!("no secure connection could be made: {why}"),
                "If the server has a private authority, name its certificate in SSL_CERT_FILE",
            ),
            Self::TimedOut { seconds } => (
                format!("the server timed out after {seconds} s"),
                "To wait longer, raise --timeout",
            ),
            Self::BadRedirect => (
                "the server's redirects lead nowhere, or go on and on".into(),
                "If it wants a login, give a signed URL or download the file",
            ),
            Self::NotHttp => {
                ("the reply is not sound HTTP".into(), "Check the URL's scheme and port")
            }
            Self::Status(status) => (format!("the server answered {status}"), of_status(*status)),
            Self::IgnoresRanges => {
                ("the server ignores ranges, and would send the whole file".into(), DOWNLOAD)
            }
            Self::WebPage => (
                "the server answered with a web page, and not with a range of a file".into(),
                "Give the address of the file itself, signed if it needs a login",
            ),
            Self::Compressed => {
                ("the server compressed its reply, so no range can be read".into(), DOWNLOAD)
            }
            Self::OtherRange => (
                "the server's reply is short of the range asked for, or is another range".into(),
                DOWNLOAD,
            ),
            Self::Short { asked, sent } => (
                format!("the reply was cut short, at {} of {} bytes", count(*sent), count(*asked)),
                AGAIN,
            ),
            Self::Changed(what) => (
                format!("the file changed while it was being read: its {what} differs"),
                "Try again when nothing is replacing it",
            ),
            Self::TooManyRequests => (
                format!("reading it takes over {} requests", count(limits::URL_REQUESTS)),
                DOWNLOAD,
            ),
        };
        write!(out, "cannot fetch it: {}. {remedy}", printable(&cause))
    }
}

impl std::error::Error for Unfetched {}

fn of_status(status: u16) -> &'static str {
    match status {
        400 | 401 | 403 => {
            "Access is denied, or a signature has expired or been cut: give a fresh signed URL, in quotes"
        }
        404 | 410 => "It has no such file: check the URL",
        407 => "The proxy wants a user and a password: add them to its variable",
        408 | 429 | 500.. => "It is busy or failing: try again later",
        _ => "Check the URL, or download the file",
    }
}
