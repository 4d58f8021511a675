//! A web server on loopback, which a test can make misbehave. It also serves as a proxy.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(crate) struct Asked {
    /// How many requests came before it.
    pub(crate) nth: usize,
    pub(crate) target: String,
    /// The request's head, in lower case.
    pub(crate) head: String,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Vec<u8>,
}

impl Reply {
    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: vec![("Content-Length", "0".into())], body: Vec::new() }
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.retain(|header| header.0 != name);
        self.headers.push((name, value.to_string()));
        self
    }
}

type Meddling = dyn Fn(&Asked, Reply) -> Reply + Send + Sync;

struct Site {
    folder: PathBuf,
    meddle: Box<Meddling>,
    /// The bytes of each reply's body.
    log: Mutex<Vec<u64>>,
}

pub(crate) struct Server {
    pub(crate) url: String,
    site: Arc<Site>,
}

impl Server {
    pub(crate) fn of(folder: PathBuf) -> Self {
        Self::meddling(folder, |_, reply| reply)
    }

    /// `meddle` is shown each right reply, and gives the one to send.
    pub(crate) fn meddling(
        folder: PathBuf,
        meddle: impl Fn(&Asked, Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let site = Arc::new(Site { folder, meddle: Box::new(meddle), log: Mutex::default() });
        let server = Self { url, site: site.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = site.clone();
                std::thread::spawn(move || site.talk(&stream));
            }
        });
        server
    }

    /// The requests and the bytes since it was last asked.
    pub(crate) fn served(&self) -> [u64; 2] {
        let log = std::mem::take(&mut *self.site.log.lock().unwrap());
        [log.len() as u64, log.iter().sum()]
    }
}

impl Site {
    fn talk(&self, mut stream: &TcpStream) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        loop {
            let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            let target = head.first()?.strip_prefix("GET ")?.split(' ').next()?.into();
            let nth = self.log.lock().unwrap().len();
            let asked = Asked { nth, target, head: head.join("\n").to_lowercase() };
            let Reply { status, headers, body } =
                (self.meddle)(&asked, self.range(&asked).unwrap_or(Reply::empty(404)));
            self.log.lock().unwrap().push(body.len() as u64);
            let head: String = headers.iter().map(|it| format!("{}: {}\r\n", it.0, it.1)).collect();
            let head = format!("HTTP/1.1 {status} Status\r\n{head}\r\n");
            stream.write_all(&[head.as_bytes(), &body].concat()).ok()?;
            headers.contains(&("Content-Length", body.len().to_string())).then_some(())?;
        }
    }

    fn range(&self, asked: &Asked) -> Option<Reply> {
        let name = asked.target.split('?').next()?.rsplit('/').next()?.replace("%20", " ");
        let file = std::fs::read(self.folder.join(name)).ok()?;
        let range = asked.head.lines().find_map(|line| line.strip_prefix("range: bytes="))?;
        let (first, last) = range.split_once('-')?;
        let (start, end) = (first.parse().ok()?, file.len().min(last.parse::<usize>().ok()? + 1));
        if start >= end {
            return Some(Reply::empty(416));
        }
        let reply = Reply { body: file[start..end].into(), ..Reply::empty(206) };
        let range = format!("bytes {start}-{}/{}", end - 1, file.len());
        let reply = reply.with("Content-Length", end - start).with("Content-Range", range);
        Some(reply.with("ETag", "\"1\"").with("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT"))
    }
}
