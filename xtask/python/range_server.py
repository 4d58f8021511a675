"""A server on loopback that gives ranges of a folder's files, to HTTP and S3 clients, and logs them."""

import os
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Ranges = list[list[int]]


class RangeServer(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.address = folder, f"http://127.0.0.1:{self.server_port}"
        self.log: Ranges = []
        # Its clients must come straight to it, whatever this machine's proxy.
        os.environ.update(NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, path: Path) -> str:
        return f"{self.address}/bucket/{path.name}"

    def take_log(self) -> Ranges:
        log, self.log = self.log, []
        return log

    def handle_error(self, *_: Any) -> None:
        """Clients drop the connections that they have done with."""


class Handler(BaseHTTPRequestHandler):
    server: RangeServer
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_HEAD(self) -> None:
        self.answer(with_body=False)

    def do_GET(self) -> None:
        # remfile learns the length from a request for the whole file, which it breaks off.
        with suppress(ConnectionError):
            self.answer(with_body=True)

    def answer(self, with_body: bool) -> None:
        with open(self.server.folder / Path(urlsplit(self.path).path).name, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            start, end = (int(asked[1]), min(int(asked[2]) + 1, size)) if asked else (0, size)
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", str(end - start))
            self.send_header("Accept-Ranges", "bytes")
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
                self.server.log.append([start, end])
            self.end_headers()
            if with_body:
                self.connection.sendfile(file, start, end - start)

    def log_message(self, *_: Any) -> None:
        pass
