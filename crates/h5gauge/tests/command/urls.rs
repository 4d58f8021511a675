//! Files by their URLs, from servers on loopback.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{Run, Scratch};
use crate::server::{Asked, Reply, Server};

const SIGNED: &str = "X-Amz-Signature=hush&b=1";

/// Each of its series has its metadata beside its data, and it has strings and dead space.
fn with_series() -> Scratch {
    let scratch = Scratch::new();
    scratch.hdf5("a.h5", |file| {
        for nth in 0..12 {
            let series = file.new_dataset::<u8>().shape(400_000).chunk(200_000);
            let series = series.create(&*format!("series{nth}")).unwrap();
            series.write_raw(&vec![nth; 400_000]).unwrap();
            series.new_attr::<bool>().create("good").unwrap().write_scalar(&true).unwrap();
        }
        let words: hdf5::types::VarLenUnicode = "words".parse().unwrap();
        file.new_dataset_builder().with_data(&vec![words; 500]).create("notes").unwrap();
        (0..3).for_each(|nth| file.unlink(&format!("series{nth}")).unwrap());
    });
    scratch
}

fn line(run: &Run) -> Value {
    serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{run:?}"))
}

/// Less what names the file, or tells of fetching it.
fn findings_alone(mut report: Value) -> Value {
    for key in ["file", "fetched", "skipped"] {
        report.as_object_mut().unwrap().remove(key);
    }
    if let Some(findings) = report.get_mut("findings").and_then(Value::as_array_mut) {
        findings.retain(|it| it["finding"] != "compressible");
        findings.iter_mut().for_each(|it| it["remedy"] = it["remedy"].is_null().into());
    }
    report
}

#[test]
fn a_url_gives_what_its_path_gives_and_says_what_the_server_logged() {
    let scratch = with_series();
    let server = Server::of(scratch.path(""));
    for command in ["check", "storage", "storage --chunks", "attrs", "advise"] {
        let by_url = scratch.json(&format!("{command} {}/a.h5", server.url));
        let [requests, bytes] = server.served();
        let length = scratch.path("a.h5").metadata().unwrap().len();
        let logged = json!({ "requests": requests, "bytes": bytes, "fileBytes": length });
        assert_eq!(by_url["fetched"], logged, "{command}");
        assert!(bytes < length / 8, "{command}: {bytes}");
        let by_path = scratch.json(&format!("{command} a.h5"));
        assert_eq!(findings_alone(by_url), findings_alone(by_path), "{command}");
        for format in ["text", "csv", "html"] {
            let run = scratch.run(&format!("{command} {}/a.h5 --format {format}", server.url));
            run.gives(0, &["Fetched ", &format!("in {} request", server.served()[0])]);
        }
    }
}

#[test]
#[ignore = "`cargo xtask test` runs this when H5GAUGE_CORPUS is set"]
fn every_corpus_file_gives_by_url_what_it_gives_by_path() {
    let corpus = PathBuf::from(std::env::var_os("H5GAUGE_CORPUS").unwrap());
    let (server, scratch, mut compared) = (Server::of(corpus.clone()), Scratch::new(), 0);
    for entry in corpus.read_dir().unwrap().flatten().filter(|it| it.path().is_file()) {
        for command in ["check", "storage", "attrs", "advise"] {
            let url = format!("{}/{}", server.url, entry.file_name().display());
            let [by_url, by_path] = [url, entry.path().display().to_string()]
                .map(|file| scratch.run(&format!("{command} '{file}' --format json")));
            if by_path.out.is_empty() {
                assert_eq!(by_url.err.rsplit(": ").next(), by_path.err.rsplit(": ").next());
                continue;
            }
            let (mut by_url, mut by_path) = (line(&by_url), line(&by_path));
            let skipped = by_url["skipped"].to_string();
            if command == "storage" && skipped.contains("may be longer than is said") {
                continue;
            }
            if skipped.contains("from a URL") {
                for report in [&mut by_url, &mut by_path] {
                    report["readers"].take();
                    let findings = report["findings"].as_array_mut().unwrap();
                    findings.retain(|it| it["finding"] != "broken-link");
                }
            }
            assert_eq!(findings_alone(by_url), findings_alone(by_path), "{command} {entry:?}");
            compared += 1;
        }
    }
    assert!(compared > 100);
}

#[test]
fn what_would_fetch_the_data_is_skipped_and_clears_nobody() {
    let scratch = with_series();
    let server = Server::of(scratch.path(""));
    let url = format!("{}/a.h5", server.url);
    let deep = scratch.json(&format!("check {url} --deep --reader h5py"));
    assert_eq!(json!([deep["readers"]["h5py"], deep["chunksDecoded"]]), json!(["unknown", null]));
    assert!(deep["skipped"][0].as_str().unwrap().starts_with("--deep was skipped"));
    scratch.run(&format!("check {url}")).gives(0, &["Filters were not tried on 9 large"]);
    scratch.run(&format!("storage {url} --try-filters")).gives(0, &["--try-filters was skipped"]);
    let advice = scratch.json(&format!("advise {url} series5 --pattern frames"));
    assert_eq!(advice["current"]["evidence"], "predicted");
    assert!(server.served()[1] < 2 << 20);
}

#[test]
fn an_index_that_is_too_dear_is_extrapolated_and_leaves_no_dead_space() {
    let scratch = Scratch::new();
    let chunks = 100_000;
    scratch.hdf5("a.h5", |file| {
        let data = file.new_dataset::<u8>().shape(chunks * 200).chunk(200).create("data").unwrap();
        data.write_raw(&vec![1_u8; chunks * 200]).unwrap();
    });
    let server = Server::of(scratch.path(""));
    let report = scratch.json(&format!("storage {}/a.h5", server.url));
    assert_eq!(json!([report["evidence"], report["findings"]]), json!(["extrapolated", []]));
    assert_eq!(report["datasets"][0]["chunkCount"], chunks);
    let stored = report["datasets"][0]["storedBytes"].as_f64().unwrap();
    assert!((stored / (chunks * 200) as f64 - 1.0).abs() < 0.02, "{stored}");
    assert!(report["skipped"][0].as_str().unwrap().contains("too dear to list"));
}

#[test]
fn a_server_that_misbehaves_is_blamed_and_the_file_is_not() {
    type Meddle = fn(Reply) -> Reply;
    let faults: [(Meddle, &str); 11] = [
        (|it| Reply { status: 200, ..it }, "ignores ranges"),
        (|it| Reply { status: 200, ..it }.with("Content-Type", "text/html"), "a web page"),
        (|it| Reply { body: it.body[..9].into(), ..it }, "cut short, at 9 of"),
        (|it| it.with("Content-Encoding", "gzip"), "compressed its reply"),
        (|it| it.with("Content-Range", "bytes 0-8/*"), "short of the range"),
        (|_| Reply::empty(403), "answered 403"),
        (|_| Reply::empty(404), "answered 404"),
        (|_| Reply::empty(503).with("Retry-After", 0), "answered 503"),
        (|it| it.with("ETag", "\"2\""), "its ETag differs"),
        (|it| it.with("Last-Modified", "today"), "its Last-Modified differs"),
        (|it| it.with("Content-Range", "bytes 0-8/9"), "its length differs"),
    ];
    let scratch = with_series();
    for (meddle, words) in faults {
        let later = move |asked: &Asked, reply| if asked.nth < 3 { reply } else { meddle(reply) };
        let server = Server::meddling(scratch.path(""), later);
        let run = scratch.run(&format!("check '{}/a.h5?{SIGNED}'", server.url)).gives(2, &[words]);
        assert!(run.out.is_empty() && !run.err.contains("damaged") && !run.err.contains("hush"));
    }
}

#[test]
fn a_passing_fault_is_retried_and_a_slow_server_is_no_stalled_library() {
    let scratch = with_series();
    let server = Server::meddling(scratch.path(""), |asked, reply| match asked.nth {
        0 => Reply::empty(429).with("Retry-After", 0),
        3 | 5 => Reply::empty(503).with("Retry-After", 1),
        4 => Reply { body: Vec::new(), ..reply },
        _ => reply,
    });
    let report = scratch.json(&format!("attrs {}/a.h5 --timeout 1", server.url));
    assert_eq!(report["attributes"].as_array().unwrap().len(), 9);

    let silent = Server::meddling(scratch.path(""), |_, reply| {
        std::thread::sleep(Duration::from_secs(60));
        reply
    });
    scratch.run(&format!("attrs {}/a.h5 --timeout 1", silent.url)).gives(2, &["timed out"]);
}

#[test]
fn a_redirect_is_followed_once_and_again_when_it_has_expired() {
    let scratch = with_series();
    let bucket = Server::meddling(scratch.path(""), |asked, reply| match asked.nth {
        4 => Reply::empty(403),
        _ => reply,
    });
    let location = format!("{}/a.h5?{SIGNED}", bucket.url);
    let portal = Server::meddling(scratch.path(""), move |_, _| {
        Reply::empty(302).with("Location", &location)
    });
    let report = scratch.json(&format!("storage {}/download", portal.url));
    assert_eq!(portal.served()[0], 2);
    assert_eq!(report["fetched"]["requests"], 2 + bucket.served()[0]);
    assert!(!report.to_string().contains("hush"));

    for location in ["/again?hush", "http://[hush", "ftp://127.0.0.1:1/a?hush"] {
        let server = Server::meddling(scratch.path(""), move |_, _| {
            Reply::empty(302).with("Location", location)
        });
        let run = scratch.run(&format!("check {}/a", server.url)).gives(2, &["cannot fetch it"]);
        assert!(!run.err.contains("hush"), "{run:?}");
    }
}

#[test]
fn a_signature_reaches_the_server_and_no_output() {
    let scratch = with_series();
    scratch.write("text.json", "no HDF5");
    let server = Server::meddling(scratch.path(""), |asked, reply| {
        // me:hush
        let has_password = asked.head.contains(&"Basic bWU6aHVzaA==".to_lowercase());
        if has_password && asked.target.ends_with(SIGNED) { reply } else { Reply::empty(403) }
    });
    let url = |name: &str| format!("'{}/{name}?{SIGNED}'", server.url.replace("//", "//me:hush@"));
    let (file, text) = (url("a.h5"), url("text.json"));
    for (arguments, status, words) in [
        (format!("check {file} --all"), 0, "\"$URL\""),
        (format!("check {file} {text} --all --format html"), 2, "no HDF5 signature"),
        (format!("storage {file} --format csv"), 0, "series5"),
        (format!("storage {file} --dataset absent"), 2, "has no dataset"),
        (format!("attrs {file} --format json"), 0, "a.h5?…"),
        (format!("advise {file} series5 --pattern frames --nbytes 0 --all"), 0, "environ[\"URL\"]"),
        (format!("advise a.h5 series5 {file}"), 2, "unexpected argument"),
        (format!("advise a.h5 {file}"), 2, "has no dataset"),
        (format!("advise --trace {file}"), 2, "must be a local file"),
        (format!("check a.h5 --settings={file}"), 2, "a.h5?…"),
        (format!("reads {file} series5 --pattern rows"), 2, "`h5gauge advise`"),
        (format!("writes {file} series5 --pattern rows"), 2, "Download it"),
        (format!("repack {file} b.h5"), 2, "Download it"),
        (format!("repack a.h5 {file}"), 2, "upload the copy"),
        ("check s3://me:hush@bucket/a.h5".into(), 2, "https://bucket.s3.amazonaws.com/a.h5"),
        ("storage gs://bucket/a.h5".into(), 2, "gcloud storage sign-url gs://bucket/a.h5"),
        ("attrs 'az://box/a.h5?sig=hush'".into(), 2, "generate-sas"),
    ] {
        let mut command = scratch.command(&arguments);
        let run = Run::of(command.env("H5GAUGE_DEBUG", "1").env("GITHUB_ACTIONS", "true"));
        assert!(!format!("{run:?}").contains("hush"), "{run:?}");
        run.gives(status, &[words]);
    }
}

#[test]
fn a_remedy_downloads_the_file_under_a_name_that_is_free() {
    let scratch = with_series();
    let server = Server::of(scratch.path(""));
    let report = scratch.json(&format!("storage {}/a.h5", server.url));
    let download = format!("curl -fLg -o a.downloaded.h5 {}/a.h5", server.url);
    let repack = "h5gauge repack a.downloaded.h5 a.downloaded.repacked.h5";
    assert_eq!(report["findings"][0]["remedy"], format!("{download} && {repack}"));
}

#[test]
fn each_scheme_has_its_proxy_and_no_proxy_goes_round_it() {
    let scratch = with_series();
    let (server, proxy) = (Server::of(scratch.path("")), Server::of(scratch.path("")));
    for (variable, exceptions, is_used) in [
        ("http_proxy", "", true),
        ("HTTP_PROXY", "other", true),
        ("all_proxy", "", true),
        ("https_proxy", "", false),
        ("http_proxy", "other, 127.0.0.1", false),
        ("http_proxy", "*", false),
    ] {
        let mut command = scratch.command(&format!("attrs {}/a.h5", server.url));
        Run::of(command.env(variable, &proxy.url).env("NO_PROXY", exceptions)).gives(0, &[]);
        assert_eq!([proxy.served()[0] > 0, server.served()[0] == 0], [is_used; 2], "{variable}");
    }
}

#[test]
fn the_files_that_a_url_names_are_neither_sought_here_nor_called_missing() {
    let scratch = with_series();
    scratch.hdf5("links.h5", |file| {
        file.link_external("a.h5", "/series5", "present").unwrap();
        file.link_external("gone.h5", "/data", "gone").unwrap();
        file.link_soft("/gone", "through").unwrap();
        file.link_soft("/nothing", "dangling").unwrap();
        let raw = file.new_dataset::<u8>().shape(9).external("gone.raw", 0, 9);
        raw.create("raw").unwrap();
        let virtual_one = file.new_dataset::<u8>().shape(9);
        virtual_one.virtual_map("gone.h5", "data", 9, .., 9, ..).create("virtual").unwrap();
    });
    let server = Server::of(scratch.path(""));
    let broken = |file: &str| {
        let report = line(&scratch.run(&format!("check {file} --format json")));
        let findings = report["findings"].as_array().unwrap().iter();
        findings.filter(|it| it["finding"] == "broken-link").count()
    };
    let url = format!("{}/links.h5", server.url);
    assert_eq!([broken("links.h5"), broken(&url)], [5, 1]);
    let words = ["/gone and 2 more: a link to another file", "/raw and 1 more: data in other"];
    scratch.run(&format!("check {url} --all")).gives(1, &words);
    scratch.run(&format!("advise {url} present --pattern rows")).gives(2, &["an external link"]);
}

#[test]
fn an_empty_or_truncated_file_is_still_called_so() {
    let scratch = with_series();
    scratch.write("empty one.h5", "");
    scratch.write("cut.h5", &std::fs::read(scratch.path("a.h5")).unwrap()[..100_000]);
    let server = Server::of(scratch.path(""));
    scratch.run(&format!("check '{}/empty one.h5'", server.url)).gives(2, &["It is empty"]);
    scratch.run(&format!("storage {}/cut.h5", server.url)).gives(2, &["it is truncated"]);
}
