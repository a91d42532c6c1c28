"""HTTP/1.1 on loopback, a thread for each connection."""

import contextlib
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from standins.github.wire import Reply, Request

DROP = Reply(0, "the connection is closed with no answer")
HANG = Reply(0, "the connection stays open with no answer")


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.stopping = threading.Event()
        self.crashes = []
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self):
        while not self.stopping.is_set():
            self.handle_request()

    def stop(self):
        self.stopping.set()
        with contextlib.suppress(OSError):  # wakes the accepting thread, unless it has just left
            socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()

    def finish_request(self, request, client_address):
        try:
            super().finish_request(request, client_address)
        except (ConnectionError, ssl.SSLError):
            pass  # tests kill clients
        except Exception as error:
            self.crashes.append(error)
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        reply = self.server.answer(self._request())
        if reply is HANG:
            self.server.stopping.wait()
        if reply is HANG or reply is DROP:
            self.close_connection = True
            return
        body = reply.encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "application/json; charset=utf-8"} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _request(self):
        url = urlsplit(self.path)
        path = unquote(url.path)
        if path in ("/graphql", "/api/graphql"):
            kind, path = "graphql", "/graphql"
        elif path.endswith(("/info/refs", "/git-upload-pack", "/git-receive-pack")):
            kind = "git"
        else:
            kind, path = "rest", path.removeprefix("/api/v3")
        query = dict(parse_qsl(url.query))
        return Request(kind, self.command, path, self.path, query, self.headers, self._body())

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self._read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self._read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _read(self, size):
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionResetError
        return data

    def log_message(self, *_):
        pass
