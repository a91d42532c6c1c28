"""What a company puts between a runner and the services: a private CA, and a SOCKS proxy."""

import select
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

IPV4 = 1  # SOCKS's kind of address; the other that clients send is a name
SUCCEEDED = b"\x05\x00\x00\x01" + bytes(6)


def private_ca(folder):
    """The path of a new CA's certificate, and a server's context for 127.0.0.1 that it has signed."""

    def issue(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    issue("ca", "-addext", "keyUsage=critical,keyCertSign")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    issue("server", "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "ca.pem", context


class SocksProxy(ThreadingTCPServer):
    """SOCKS 5 with no login. It connects only to loopback, and lists the ports that it was asked for."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.ports = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(StreamRequestHandler):
    def handle(self):
        read = self.rfile.read
        read(read(2)[1])  # the ways to log in
        self.wfile.write(b"\x05\x00")
        read(4 if read(4)[3] == IPV4 else read(1)[0])  # the host
        port = int.from_bytes(read(2))
        self.server.ports.append(port)
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as far:
            self.wfile.write(SUCCEEDED)
            other_end = {self.connection: far, far: self.connection}
            while True:
                source = select.select(other_end, [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other_end[source].sendall(data)
