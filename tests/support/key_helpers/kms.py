"""A stand-in for AWS KMS on the loopback interface, with the limits that its API reference gives.

Usage: kms.py OPENSSL   It writes its port to kms.port and its calls to kms.log. alias/NAME is the key in NAME.key.
Besides keeping the quota, it throttles the first try of every fifth message.
"""

import base64
import collections
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARN = "arn:aws:kms:us-east-1:111122223333:key/"
QUOTA = 1000

lock = threading.Lock()
messages_seen = set()
calls_by_second = collections.Counter()


class Refusal(Exception):
    pass


def openssl(*arguments, data=b""):
    return subprocess.run([sys.argv[1], *arguments], input=data, stdout=subprocess.PIPE, check=True).stdout


def key_name(request):
    name = request["KeyId"].removeprefix("alias/").removeprefix(ARN)
    if not name.isalnum() or not os.path.exists(f"{name}.key"):
        raise Refusal("NotFoundException")
    return name


def get_public_key(request):
    name = key_name(request)
    der = openssl("pkey", "-pubin", "-in", f"{name}.pub", "-outform", "DER")
    spec, algorithm = ("ML_DSA_65", "ML_DSA_SHAKE_256") if len(der) > 1000 else ("ECC_NIST_P256", "ECDSA_SHA_256")
    public_key = base64.b64encode(der).decode()
    return {"KeyId": ARN + name, "PublicKey": public_key, "KeySpec": spec, "SigningAlgorithms": [algorithm]}


def sign(request):
    name = key_name(request)
    message = base64.b64decode(request["Message"], validate=True)
    is_mu = request.get("MessageType") == "EXTERNAL_MU"
    if request["SigningAlgorithm"] != "ML_DSA_SHAKE_256":
        raise Refusal("InvalidKeyUsageException")
    if request.get("MessageType") == "DIGEST" or (len(message) != 64 if is_mu else not 1 <= len(message) <= 4096):
        raise Refusal("ValidationException")
    if os.path.exists(f"{name}.disabled"):
        raise Refusal("DisabledException")
    with lock:
        calls_by_second[second := int(time.monotonic())] += 1
        is_new = message not in messages_seen
        messages_seen.add(message)
        if calls_by_second[second] > QUOTA or (is_new and len(messages_seen) % 5 == 0):
            raise Refusal("ThrottlingException")
        with open("kms.message", "wb") as file:
            file.write(message)
        signature = openssl("pkeyutl", "-sign", "-inkey", f"{name}.key", "-in", file.name, "-pkeyopt", f"mu:{is_mu:d}")
    return {"KeyId": ARN + name, "Signature": base64.b64encode(signature).decode()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        action = self.headers["X-Amz-Target"].removeprefix("TrentService.")
        try:
            status, answer = 200, {"GetPublicKey": get_public_key, "Sign": sign}[action](request)
        except Refusal as refusal:
            status, answer = 400, {"__type": str(refusal), "message": "refused"}
        with open("kms.log", "a") as log:
            log.write(f"{action} {request['KeyId']} {answer.get('__type', 'ok')}\n")
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/x-amz-json-1.1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
with open("kms.port", "w") as port:
    print(server.server_port, file=port)
server.serve_forever()
