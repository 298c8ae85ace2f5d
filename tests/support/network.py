"""Loopback stand-ins for what lies between Skillgrid and a provider, and for a provider's edge."""

import json
import socket
import ssl
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from select import select
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes


@contextmanager
def _serving(handler, certificate=None):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        server.received = []
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def endpoint(answer, certificate=None):
    """Serve with `answer`, a function from what was received to a status and a reply.

    A reply that is not text is sent as JSON.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            length = int(headers.get("content-length", 0))
            received = Received(self.path, headers, self.rfile.read(length))
            self.server.received.append(received)
            status, reply = answer(received)
            body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Simulated", "true")
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.do_POST()

    return _serving(Handler, certificate)


def passing_to(simulator):
    """Return an answer that is the simulator's."""

    def answer(received):
        with httpx.Client(base_url=simulator.url, trust_env=False, verify=False) as client:
            reply = client.post(received.path, content=received.body, headers=received.headers)
        return reply.status_code, reply.json()

    return answer


def proxy(to, login):
    """A proxy that tunnels to the one server `to`, for whoever sends this Proxy-Authorization."""
    address = urlsplit(to.url)

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.server.received.append(self.path)
            allowed = self.path == address.netloc and self.headers["Proxy-Authorization"] == login
            self.send_response(200 if allowed else 407)
            self.end_headers()
            if allowed:
                with socket.create_connection((address.hostname, address.port)) as upstream:
                    _relay(self.connection, upstream)

    return _serving(Handler)


def _relay(one, other):
    with suppress(OSError):
        while ready := select([one, other], [], [], 30)[0]:
            if not (data := ready[0].recv(2**16)):
                return
            (other if ready[0] is one else one).sendall(data)


def private_key_pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def write_certificate(path):
    """Write a self-signed certificate for 127.0.0.1, with its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Made up for a test")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2120, 1, 1, tzinfo=UTC))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False
        )
        .sign(key, hashes.SHA256())
    )
    path.write_bytes(certificate.public_bytes(serialization.Encoding.PEM) + private_key_pem(key))
    return path


@contextmanager
def dead_address():
    """Yield a loopback address that refuses connections, and that nothing else can take."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
