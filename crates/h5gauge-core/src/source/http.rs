//! Ranges of one file on a web server. Only this module sees a URL's signature.

use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use h5gauge_file::{Fetched, Unfetched};
use h5gauge_model::{limits, url};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{HeaderName, Response, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Error, Proxy, ResponseExt};

/// The pause before each retry, unless the server names one.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1)];
/// A body gets a second more for each so many bytes, so that a trickle ends too.
const SLOWEST_BYTES_PER_SECOND: u64 = 16 << 10;
/// What people leave unescaped, and no URL may hold.
const UNESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
/// The headers that differ once a file has been replaced.
const STAMPS: [(HeaderName, &str); 2] =
    [(header::ETAG, "ETag"), (header::LAST_MODIFIED, "Last-Modified")];

struct Endpoint {
    uri: Uri,
    agent: Agent,
}

pub(super) struct Http {
    given: Endpoint,
    /// Where its redirects last led. Going straight there saves a request each time.
    shortcut: Option<Endpoint>,
    /// Only the given URL has the password, so it takes no shortcut.
    has_password: bool,
    timeout: Duration,
    /// As the first reply gave them.
    length: Option<u64>,
    stamps: [Option<String>; 2],
    /// What the last reply asked for.
    pause: Option<Duration>,
    pub(super) fetched: Fetched,
}

impl Http {
    pub(super) fn new(given: &str, timeout: Duration) -> Result<Self, Unfetched> {
        let escaped = utf8_percent_encode(url::without_fragment(given.trim()), UNESCAPED);
        let uri = escaped.to_string().parse::<Uri>().ok();
        let uri = uri.filter(|_| !url::is_concealed(given.as_bytes())).ok_or(Unfetched::BadUrl)?;
        Ok(Self {
            given: Endpoint::new(uri, timeout)?,
            shortcut: None,
            has_password: url::has_password(given),
            timeout,
            length: None,
            stamps: Default::default(),
            pause: None,
            fetched: Fetched::default(),
        })
    }

    /// Known from the first range on. A signed URL may refuse HEAD, so none is sent.
    pub(super) fn length(&self) -> u64 {
        self.length.unwrap_or(0)
    }

    /// The part of the range that lies in the file.
    pub(super) fn fetch(&mut self, range: &Range<u64>) -> Result<Vec<u8>, Unfetched> {
        let (mut pauses, mut timeouts) = (PAUSES.into_iter(), 0);
        loop {
            let failure = match self.attempt(range) {
                Ok(bytes) => return Ok(bytes),
                Err(failure) => failure,
            };
            let may_pass = match failure {
                // A redirect may have been signed for only a moment.
                Unfetched::Status(_) if self.shortcut.take().is_some() => true,
                Unfetched::Status(status) => matches!(status, 408 | 429 | 500 | 502..=504),
                Unfetched::Connection { .. } | Unfetched::Short { .. } => true,
                Unfetched::TimedOut { .. } => {
                    timeouts += 1;
                    timeouts == 1
                }
                _ => false,
            };
            let Some(pause) = pauses.next().filter(|_| may_pass) else { return Err(failure) };
            std::thread::sleep(self.pause.take().map_or(pause, |asked| asked.min(self.timeout)));
        }
    }

    fn attempt(&mut self, range: &Range<u64>) -> Result<Vec<u8>, Unfetched> {
        let Endpoint { uri, agent } = self.shortcut.as_ref().unwrap_or(&self.given);
        let by_proxy = agent.config().proxy().is_some_and(|proxy| !proxy.is_no_proxy(uri));
        let seconds = self.timeout.as_secs();
        let explain = |error| explained(error, by_proxy, seconds);
        let slack = Duration::from_secs((range.end - range.start) / SLOWEST_BYTES_PER_SECOND);
        let request = agent
            .get(uri)
            .header(header::RANGE, format!("bytes={}-{}", range.start, range.end - 1));
        self.fetched.requests += 1;
        let request = request.config().timeout_recv_body(Some(self.timeout + slack)).build();
        let reply = request.call().map_err(explain)?;

        let redirects = reply.get_redirect_history().map_or(0, |all| all.len().saturating_sub(1));
        self.fetched.requests += redirects as u64;
        let asked = self.bytes_in(&reply, range)?;
        if redirects > 0 && !self.has_password {
            self.shortcut = Some(Endpoint::new(reply.get_uri().clone(), self.timeout)?);
        }
        let mut bytes = Vec::with_capacity(asked as usize);
        // Reading to the end frees the connection for the next request.
        let read = reply.into_body().into_reader().take(asked + 1).read_to_end(&mut bytes);
        let sent = bytes.len() as u64;
        self.fetched.bytes += sent;
        match read.map_err(Error::from) {
            Err(error @ Error::Timeout(_)) => Err(explain(error)),
            _ if sent < asked => Err(Unfetched::Short { asked, sent }),
            _ if sent > asked && asked > 0 => Err(Unfetched::OtherRange),
            _ => {
                bytes.truncate(asked as usize);
                Ok(bytes)
            }
        }
    }

    /// How many bytes a reply is to hold, if its head shows it to be that range of the same file.
    fn bytes_in(&mut self, reply: &Response<Body>, range: &Range<u64>) -> Result<u64, Unfetched> {
        let text = |name| reply.headers().get(name).and_then(|value| value.to_str().ok());
        let is_first = self.length.is_none();
        self.pause =
            text(header::RETRY_AFTER).and_then(|it| it.parse().ok()).map(Duration::from_secs);
        match reply.status().as_u16() {
            206 => {}
            // An empty file has no range.
            416 if is_first => return Ok(0),
            200 if is_first && text(header::CONTENT_LENGTH) == Some("0") => return Ok(0),
            416 => return Err(Unfetched::Changed("length".into())),
            200 if text(header::CONTENT_TYPE).is_some_and(|it| it.starts_with("text/html")) => {
                return Err(Unfetched::WebPage);
            }
            200 => return Err(Unfetched::IgnoresRanges),
            other => return Err(Unfetched::Status(other)),
        }
        if text(header::CONTENT_ENCODING).is_some_and(is_compression) {
            return Err(Unfetched::Compressed);
        }
        let (sent, length) =
            text(header::CONTENT_RANGE).and_then(content_range).ok_or(Unfetched::OtherRange)?;
        if *self.length.get_or_insert(length) != length {
            return Err(Unfetched::Changed("length".into()));
        }
        for ((name, title), first) in STAMPS.into_iter().zip(&mut self.stamps) {
            let Some(now) = text(name).map(|it| it.trim_start_matches("W/")) else { continue };
            if first.get_or_insert_with(|| now.into()) != now {
                return Err(Unfetched::Changed(title.into()));
            }
        }
        let is_right = sent == (range.start..range.end.min(length)) && !sent.is_empty();
        is_right.then(|| sent.end - sent.start).ok_or(Unfetched::OtherRange)
    }
}

/// Buckets repeat whatever encoding an uploader gave, such as `aws-chunked` or `utf-8`.
fn is_compression(encoding: &str) -> bool {
    let names = ["gzip", "x-gzip", "deflate", "br", "zstd", "compress"];
    encoding.split(',').any(|it| names.contains(&it.trim().to_lowercase().as_str()))
}

/// The range and the file's length, from `bytes 0-99/1234`.
fn content_range(header: &str) -> Option<(Range<u64>, u64)> {
    let (range, length) = header.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let end = last.parse::<u64>().ok()?.checked_add(1)?;
    Some((first.parse().ok()?..end, length.parse::<i64>().ok()?.try_into().ok()?))
}

impl Endpoint {
    fn new(uri: Uri, timeout: Duration) -> Result<Self, Unfetched> {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds in seconds"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .user_agent(concat!("h5gauge/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(limits::URL_REDIRECTS)
            .save_redirect_history(true)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .proxy(proxy_for(uri.scheme_str().unwrap_or_default())?)
            .tls_config(tls.build())
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_recv_response(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout));
        Ok(Self { uri, agent: config.build().new_agent() })
    }
}

/// As curl chooses it. ureq would take any scheme's proxy for every other.
fn proxy_for(scheme: &str) -> Result<Option<Proxy>, Unfetched> {
    let variable = |start: &str| {
        let names = [format!("{start}_proxy"), format!("{start}_proxy").to_uppercase()];
        names.into_iter().find_map(|name| {
            Some((std::env::var(&name).ok().filter(|value| !value.is_empty())?, name))
        })
    };
    let Some((address, name)) = variable(scheme).or_else(|| variable("all")) else {
        return Ok(None);
    };
    let with_exceptions = |plain: Proxy| {
        let mut proxy = Proxy::builder(plain.protocol()).host(plain.host()).port(plain.port());
        if let Some(user) = plain.username() {
            proxy = proxy.username(user).password(plain.password().unwrap_or_default());
        }
        // A name stands for its subdomains too.
        for host in variable("no").unwrap_or_default().0.split(',').map(str::trim) {
            let host = host.trim_start_matches('.');
            proxy = proxy.no_proxy(host).no_proxy(&format!(".{host}"));
        }
        proxy.build()
    };
    Proxy::new(&address).and_then(with_exceptions).map(Some).map_err(|_| Unfetched::BadProxy(name))
}

/// Some of ureq's own messages quote a URL, so only those that cannot are passed on.
fn explained(error: Error, by_proxy: bool, seconds: u64) -> Unfetched {
    match error {
        Error::Http(_) | Error::BadUri(_) => Unfetched::BadUrl,
        Error::HostNotFound => Unfetched::UnknownHost { by_proxy },
        Error::Timeout(_) => Unfetched::TimedOut { seconds },
        Error::RedirectFailed | Error::TooManyRedirects => Unfetched::BadRedirect,
        Error::Tls(why) => Unfetched::Tls(why.into()),
        Error::Rustls(why) => Unfetched::Tls(why.to_string()),
        Error::Io(why) if why.kind() == ErrorKind::InvalidData => Unfetched::Tls(why.to_string()),
        Error::Io(why) => Unfetched::Connection { why: why.to_string(), by_proxy },
        Error::ConnectionFailed | Error::ConnectProxyFailed(_) => {
            Unfetched::Connection { why: error.to_string(), by_proxy }
        }
        _ => Unfetched::NotHttp,
    }
}
