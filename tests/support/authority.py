#!/usr/bin/env python3
"""
A time-stamping authority on loopback: `openssl ts -reply` behind a small server.
Usage: authority.py FOLDER   It leaves root.crt, authority.crt, and then its addresses in the files https and url.

A request's path chooses the answer: /at/20200131120000Z for a stamp of that time, or one of the faults in answer().
The certificates are valid from 2015 to 2090, and stamps are accurate to a second.
"""

import re
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CONFIGURATION = """
[ca]
default_ca = own
[own]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
default_startdate = 20150101000000Z
default_enddate = 20900101000000Z
policy = names
[names]
commonName = supplied
[root]
basicConstraints = critical,CA:true
[authority]
extendedKeyUsage = critical,timeStamping
[server]
subjectAltName = IP:127.0.0.1
[tsa]
default_tsa = stamps
[stamps]
serial = serial
signer_cert = authority.crt
signer_key = authority.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
accuracy = secs:1
ess_cert_id_alg = sha256
"""
TST_INFO = "1.2.840.113549.1.9.16.1.4"


class Authority:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.lock = threading.Lock()
        self.folder.mkdir()
        (self.folder / "openssl.cnf").write_text(CONFIGURATION)
        (self.folder / "index").touch()
        self.certify("root", "-selfsign")
        self.certify("authority", "-cert root.crt")
        self.certify("server", "-cert root.crt")

    def openssl(self, words, given=b""):
        command = ["openssl", *words.split()]
        return subprocess.run(command, cwd=self.folder, input=given, capture_output=True, check=True).stdout

    def certify(self, name, issuer):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key"
        self.openssl(f"req -new {key} -subj /CN=test-{name} -out request")
        signer = f"{issuer} -keyfile root.key"
        self.openssl(f"ca -batch -notext -config openssl.cnf {signer} -extensions {name} -in request -out {name}.crt")

    def reply(self, query, options=""):
        (self.folder / "query").write_bytes(query)
        return self.openssl(f"ts -reply -config openssl.cnf -queryfile query {options}")

    def altered(self, query, alter):
        """A reply that is validly signed, and whose TSTInfo has been changed first."""
        info = self.openssl("cms -verify -noverify -binary -inform DER", self.reply(query, "-token_out"))
        signer = "-signer authority.crt -inkey authority.key"
        form = f"-binary -nodetach -cades -nosmimecap -econtent_type {TST_INFO} -outform DER"
        self.openssl(f"cms -sign {signer} {form} -out token", alter(info))
        return self.openssl("ts -reply -config openssl.cnf -token_in -in token")

    def answer(self, path, query):
        digest_end = query.index(b"\x04\x20") + 34
        digest = query[digest_end - 32 : digest_end]
        match path.split("/")[1:]:
            case ["at", moment]:
                return self.altered(query, lambda info: re.sub(rb"\d{14}Z", moment.encode(), info))
            case ["with-root"]:
                return self.reply(query, "-chain root.crt")
            case ["other-imprint"]:
                return self.altered(query, lambda info: info.replace(digest, bytes(32)))
            case ["other-nonce"]:
                return self.reply(flipped(query, digest_end + 4))
            case ["forged"]:
                return flipped(self.reply(query), -1)
            case ["refuses"]:
                return self.reply(self.openssl("ts -query -sha512 -data index"))
            case ["cut"]:
                return self.reply(query)[:300]
            case ["html"]:
                return b"<html>hello</html>"
            case ["large"]:
                return b"\x30\x83\x10\x00\x00" + bytes(1 << 20)
        return self.reply(query)

    def serve(self, secure=False):
        """Returns the address."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.authority = self
        if secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.folder / "server.crt", self.folder / "server.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"{'https' if secure else 'http'}://127.0.0.1:{server.server_port}"


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        query = self.rfile.read(int(self.headers["Content-Length"]))
        authority = self.server.authority
        with authority.lock, open(authority.folder / "requests", "a") as log:
            print(self.path, file=log)
        if self.path == "/silent":
            return time.sleep(600)

        with authority.lock:
            body = authority.answer(self.path, query)
        self.send_response({"/broken": 500, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/")
        self.send_header("Content-Type", "application/timestamp-reply")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    own = Authority(sys.argv[1])
    (own.folder / "https").write_text(own.serve(secure=True))
    (own.folder / "url").write_text(own.serve())
    threading.Event().wait()
