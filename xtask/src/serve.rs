//! A preview. It serves artifacts from memory, so it writes nothing and can reach no other file.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use h5gauge_publish::{self as publish, Artifacts, SITE, Workspace, escape};
use tiny_http::{Header, Response, Server};
use xshell::Shell;

use crate::build;

/// Pages poll this, and load again when its answer changes.
const VERSION_PATH: &str = "/.version";

pub(crate) fn serve(sh: &Shell, port: u16, timeout: Option<u64>) -> Result<()> {
    let server = Server::http(("127.0.0.1", port)).map_err(|error| {
        anyhow!("cannot listen on port {port}: {error}. Choose another with --port")
    })?;
    println!("Serving http://{}/ until Ctrl-C.", server.server_addr());
    let (root, measured) = (sh.current_dir(), Mutex::default());
    let mut built: Option<(u64, Result<Artifacts>)> = None;
    for request in server.incoming_requests() {
        let version = fingerprint(&root, |_| true);
        built.take_if(|(built_from, _)| *built_from != version);
        let (_, site) = built.get_or_insert_with(|| (version, rebuild(sh, timeout, &measured)));
        let host = request
            .headers()
            .iter()
            .find(|header| header.field.equiv("Host"))
            .map(|header| header.value.as_str());
        let (status, kind, body) = respond(host, request.url(), version, site);
        let headers = [format!("Content-Type: {kind}"), "Cache-Control: no-store".into()];
        let response = headers
            .iter()
            .filter_map(|header| header.parse::<Header>().ok())
            .fold(Response::from_data(body), Response::with_header);
        // A browser that has gone away is no reason to stop.
        let _ = request.respond(response.with_status_code(status));
    }
    Ok(())
}

/// Changes whenever one of the wanted input files is saved, added or removed.
fn fingerprint(root: &Path, wanted: impl Fn(&Path) -> bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    for folder in ["research", "site", "docs"] {
        let entries = walkdir::WalkDir::new(root.join(folder))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.path() != root.join(SITE));
        for entry in
            entries.flatten().filter(|entry| !entry.file_type().is_dir() && wanted(entry.path()))
        {
            (entry.path(), entry.metadata().ok().map(|facts| (facts.len(), facts.modified().ok())))
                .hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Measures only when a study has changed since its last publish, and then only that study again.
fn rebuild(
    sh: &Shell,
    timeout: Option<u64>,
    measured: &Mutex<HashMap<(u64, String), String>>,
) -> Result<Artifacts> {
    let root = sh.current_dir();
    let workspace = Workspace::load(&root)?;
    let traces = publish::committed_traces(&workspace).or_else(|_| {
        let data_files = fingerprint(&root, |path| {
            path.extension().is_none_or(|ending| {
                !["toml", "bib", "md", "html", "css", "js"].iter().any(|typed| ending == *typed)
            })
        });
        let measure = build::measurer(sh, timeout)?;
        publish::measure(&workspace, |job| {
            let (key, cache) = ((data_files, job.to_owned()), || {
                measured.lock().map_err(|_| anyhow!("a measurement panicked"))
            });
            let known = cache()?.get(&key).cloned();
            let output = known.map_or_else(|| measure(job), Ok)?;
            cache()?.insert(key, output.clone());
            Ok(output)
        })
    })?;
    let artifacts = publish::render(&workspace, &traces)?;
    artifacts.warnings().for_each(|warning| eprintln!("{warning}"));
    Ok(artifacts)
}

fn respond(
    host: Option<&str>,
    url: &str,
    version: u64,
    site: &Result<Artifacts>,
) -> (u16, &'static str, Vec<u8>) {
    const TEXT: &str = "text/plain; charset=utf-8";
    const HTML: &str = "text/html; charset=utf-8";
    // Another site could otherwise read the preview, by pointing a name of its own at loopback.
    if !matches!(host.and_then(|host| host.split(':').next()), Some("localhost" | "127.0.0.1")) {
        return (403, TEXT, "Open this preview as localhost.".into());
    }
    let path = url.split(['?', '#']).next().unwrap_or_default();
    let path = if path.ends_with('/') { format!("{path}index.html") } else { path.to_owned() };
    let reload = format!(
        "<script>setInterval(async () => {{ if (await (await fetch('{VERSION_PATH}')).text() != '{version}') location.reload() }}, 500)</script>"
    );
    match site.as_ref().map(|site| site.site_file(&path)) {
        _ if path == VERSION_PATH => (200, TEXT, version.to_string().into()),
        Err(error) => {
            let page = format!(
                "<!DOCTYPE html><title>Error</title><h1>The site does not build</h1><pre>{}</pre>{reload}",
                escape(&format!("{error:#}"))
            );
            (500, HTML, page.into())
        }
        Ok(None) => (404, TEXT, "The site has no such file.".into()),
        Ok(Some(bytes)) => match path.rsplit('.').next() {
            Some("html") => (200, HTML, [bytes, reload.as_bytes()].concat()),
            Some("css") => (200, "text/css", bytes.into()),
            Some("js") => (200, "text/javascript", bytes.into()),
            Some("json") => (200, "application/json", bytes.into()),
            Some("svg") => (200, "image/svg+xml", bytes.into()),
            Some("png") => (200, "image/png", bytes.into()),
            _ => (200, TEXT, bytes.into()),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site() -> Result<Artifacts> {
        let frozen = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/h5gauge-publish/tests/frozen");
        let workspace = Workspace::load(Path::new(frozen))?;
        publish::render(&workspace, &publish::committed_traces(&workspace)?)
    }

    #[test]
    fn only_the_site_is_served_and_only_to_localhost() {
        let site = site();
        let status = |host, url| respond(Some(host), url, 1, &site).0;
        assert_eq!(status("localhost:8000", "/analyses/hdf5-chunk-cache-reads/?x"), 200);
        for outside in ["/../site.toml", "/../../Cargo.toml", "//etc/passwd", "/%2e%2e/site.toml"] {
            assert_eq!(status("localhost", outside), 404, "{outside}");
        }
        assert_eq!(status("example.org", "/"), 403);
    }

    #[test]
    fn an_error_is_shown_in_the_page_as_text() {
        let (status, _, page) =
            respond(Some("127.0.0.1"), "/", 1, &Err(anyhow!("about.toml:3: <b>")));
        assert!(
            status == 500 && String::from_utf8(page).unwrap().contains("about.toml:3: &lt;b&gt;")
        );
    }
}
