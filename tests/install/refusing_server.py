"""Runs a command against an HTTPS server on the loopback address that refuses every request.

usage: refusing_server.py COMMAND...   with certificate.pem and key.pem in the current folder
"""

import os
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class Refuser(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        self.send_response_only(403)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("certificate.pem", "key.pem")
server = HTTPServer(("127.0.0.1", 0), Refuser)
server.socket = context.wrap_socket(server.socket, server_side=True)
Thread(target=server.serve_forever, daemon=True).start()
for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
    os.environ[name] = f"https://127.0.0.1:{server.server_port}"
sys.exit(subprocess.run(sys.argv[1:], timeout=60).returncode)
