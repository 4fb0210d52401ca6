"""Every hosted model is behind TLS and compresses its replies, which the other loopback servers do not."""

import gzip
import json
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from otherhand.records.errors import Paused
from tests.servers import Answer, serve
from tests.servers.openai_format import completion

OPENSSL = shutil.which("openssl")


class Compressing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(json.dumps(completion(Answer("R", usage=(1, 1)), {})).encode()))


@pytest.mark.skipif(not OPENSSL, reason="needs openssl to make a certificate")
def test_a_compressed_reply_over_tls_is_read_only_if_the_certificate_is_trusted(host, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    recipe = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([OPENSSL, *recipe.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Compressing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        model = host.model(base_url=f"https://127.0.0.1:{server.server_port}/v1")
        with pytest.raises(Paused, match="CERTIFICATE_VERIFY_FAILED"):
            host.ask(model, "x")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert host.ask(model, "x")[0].text == "R"
        server.shutdown()


@pytest.mark.parametrize(
    ("variable", "scheme"), [("http_proxy", "http://"), ("ALL_PROXY", "http://"), ("http_proxy", "")]
)
def test_a_distant_server_is_reached_through_the_users_proxy(host, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, scheme + host.server.root.removeprefix("http://"))
    monkeypatch.setenv("no_proxy", "localhost")
    assert host.ask(host.model(base_url="http://models.invalid/v1"), "x")[0].text == "echo x"


def test_a_server_on_this_machine_is_reached_without_the_proxy(host, monkeypatch):
    with serve(lambda *_: "from the proxy") as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.root)
        assert host.ask(host.model(), "x")[0].text == "echo x"
