"""Keys, and what they do to messages in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _core
from .batches import Batch, ByteStrings, Verdicts, items_of
from .certificates import Certificates, issue_certificates
from .engines import engine
from .errors import InvalidSignature
from .requests import Key, flag, secret_bytes
from .tokens import Tokens, TokenVerdicts, sign_tokens, verify_tokens

if TYPE_CHECKING:
    from typing_extensions import Buffer, Self

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def as_bytes(text: str | Buffer | None) -> Buffer | None:
    return secret_bytes(text) if isinstance(text, str) else text


def _flags(deterministic: bool, self_check: bool) -> int:
    return (_core.DETERMINISTIC if flag("deterministic", deterministic) else 0) | (
        0 if flag("self_check", self_check) else _core.NO_SELF_CHECK
    )


class PublicKey(Key):
    """A key that verifies signatures, or that encapsulates secrets."""

    def __init__(self, handle: _core.Key) -> None:
        if not isinstance(handle, _core.Key):
            raise TypeError("use PublicKey.load() or PublicKey.parse()")
        self._handle = handle

    @classmethod
    def load(cls, path: Path) -> PublicKey:
        """Reads a public key or a certificate from a file."""
        return cls(_core.load_public(os.fsencode(path)))

    @classmethod
    def parse(cls, data: str | Buffer) -> PublicKey:
        """Reads what such a file holds, as PEM or DER."""
        return cls(_core.parse_public(as_bytes(data)))

    @classmethod
    def from_raw(cls, algorithm: str, data: Buffer) -> PublicKey:
        """Takes a key as its standard encodes it."""
        return cls(_core.import_key(engine("cpu"), str.encode(algorithm), _core.PUBLIC_RAW, data))

    @property
    def algorithm(self) -> str:
        return self._handle.algorithm

    @property
    def key_id(self) -> str:
        return self._handle.id

    def pem(self) -> str:
        return self._handle.public_pem()

    def der(self) -> bytes:
        return self._handle.export(_core.PUBLIC_DER)

    def raw(self) -> bytes:
        return self._handle.export(_core.PUBLIC_RAW)

    def verify(self, message: Buffer, signature: Buffer, context: Buffer = b"") -> None:
        """Raises InvalidSignature unless the signature is valid."""
        self._verify_one(items_of((message,), "a message"), False, context, signature)

    def verify_batch(
        self, messages: Batch, signatures: Batch, context: Buffer = b"", device: str = "auto", *, threads: int = 0
    ) -> Verdicts:
        """Says of each signature whether it is valid for its message."""
        return self._verify(engine(device, threads), items_of(messages, "a message"), False, context, signatures)

    def verify_tokens(
        self, tokens: Iterable[str] | Batch, device: str = "auto", *, threads: int = 0, **options: object
    ) -> TokenVerdicts:
        """pqsign.verify_tokens(), under this key alone."""
        return verify_tokens(self, tokens, device, threads=threads, **options)

    def mu(self, message: Buffer, context: Buffer = b"") -> bytes:
        """The 64 bytes that an ML-DSA key signs in the message's place."""
        return self.mu_batch([message], context)[0]

    def mu_batch(self, messages: Batch, context: Buffer = b"", *, threads: int = 0) -> ByteStrings:
        items = items_of(messages, "a message")
        mu = ByteStrings(len(items), _core.MU_SIZE)
        _core.compute_mu(engine("cpu", threads), self._handle, items, context, mu.buffer)
        return mu

    def verify_mu(self, mu: Buffer, signature: Buffer) -> None:
        self._verify_one(items_of((mu,), "a mu"), True, b"", signature)

    def verify_mu_batch(self, mu: Batch, signatures: Batch, device: str = "auto", *, threads: int = 0) -> Verdicts:
        return self._verify(engine(device, threads), items_of(mu, "a mu"), True, b"", signatures)

    def encapsulate(self) -> tuple[bytes, bytes]:
        """Makes a secret, and gives its ciphertext and then the secret."""
        ciphertexts, secrets = self.encapsulate_batch(1, "cpu")
        return ciphertexts[0], secrets[0]

    def encapsulate_batch(
        self, count: int, device: str = "auto", *, threads: int = 0
    ) -> tuple[ByteStrings, ByteStrings]:
        """Makes `count` secrets, and gives their ciphertexts and then the secrets."""
        if count < 0:
            raise ValueError("the count is negative")
        ciphertexts = ByteStrings(count, self._handle.ciphertext_size)
        secrets = ByteStrings(count, self._handle.secret_size)
        _core.encapsulate(engine(device, threads), self._handle, count, ciphertexts.buffer, secrets.buffer)
        return ciphertexts, secrets

    def __eq__(self, other: object) -> bool:
        return self.key_id == other.key_id if isinstance(other, PublicKey) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.key_id)

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        """A certificate's dates go with its key."""
        return PublicKey.parse, (self._handle.export(_core.PUBLIC_FILE),)

    def __repr__(self) -> str:
        return f"<pqsign.PublicKey {self.algorithm} {self.key_id}>"

    def _verify_one(self, item: _core.Items, is_mu: bool, context: Buffer, signature: Buffer) -> None:
        valid = bytearray(1)
        signatures = items_of((signature,), "a signature")
        reason = _core.verify(engine("cpu"), self._handle, item, is_mu, context, signatures, valid)
        if not valid[0]:
            raise InvalidSignature(reason, "mismatch")

    def _verify(
        self, devices: _core.Engine, items: _core.Items, are_mu: bool, context: Buffer, signatures: Batch
    ) -> Verdicts:
        verdicts = Verdicts(len(items))
        _core.verify(
            devices, self._handle, items, are_mu, context, items_of(signatures, "a signature"), verdicts.buffer
        )
        return verdicts


class PrivateKey(Key):
    """A key that signs, or that decapsulates. close(), or leaving a `with` block, wipes it from memory."""

    def __init__(self, handle: _core.Key) -> None:
        if not isinstance(handle, _core.Key):
            raise TypeError("use PrivateKey.generate(), PrivateKey.load() or PrivateKey.parse()")
        self._handle = handle
        self.public_key = PublicKey.parse(handle.public_pem())

    @classmethod
    def generate(cls, algorithm: str = "ml-dsa-65") -> PrivateKey:
        """Makes a key of one of pqsign.ALGORITHMS."""
        return cls(_core.generate(engine("cpu"), str.encode(algorithm)))

    @classmethod
    def load(cls, path: Path, passphrase: str | Buffer | None = None) -> PrivateKey:
        return cls(_core.load_private(engine("cpu"), os.fsencode(path), as_bytes(passphrase)))

    @classmethod
    def parse(cls, data: str | Buffer, passphrase: str | Buffer | None = None) -> PrivateKey:
        """Reads what a key file holds, as PEM or DER."""
        return cls(_core.parse_private(engine("cpu"), as_bytes(data), as_bytes(passphrase)))

    @classmethod
    def from_seed(cls, algorithm: str, seed: Buffer) -> PrivateKey:
        return cls(_core.import_key(engine("cpu"), str.encode(algorithm), _core.PRIVATE_SEED, seed))

    @classmethod
    def from_raw(cls, algorithm: str, data: Buffer) -> PrivateKey:
        """Takes a key as its standard encodes it, which for ML-DSA and ML-KEM is not the seed."""
        return cls(_core.import_key(engine("cpu"), str.encode(algorithm), _core.PRIVATE_RAW, data))

    @classmethod
    def from_helper(cls, name: str, pin: str | Buffer | None = None, *, timeout: int = 0) -> PrivateKey:
        """Starts the helper that holds a key, such as "pkcs11:token=release;object=key". close() ends it."""
        if not isinstance(timeout, int) or not 0 <= timeout < 2**31:
            raise TypeError("timeout must be a whole number of seconds, or 0 for the command's default")
        return cls(_core.open_helper(engine("cpu"), str.encode(name), as_bytes(pin), timeout))

    @property
    def algorithm(self) -> str:
        return self.public_key.algorithm

    @property
    def key_id(self) -> str:
        return self.public_key.key_id

    def pem(self, passphrase: str | Buffer | None = None) -> str:
        """The private key itself, encrypted if there is a passphrase."""
        return self._handle.private_pem(as_bytes(passphrase))

    def der(self) -> bytes:
        """The private key itself, in PKCS#8."""
        return self._handle.export(_core.PRIVATE_DER)

    def seed(self) -> bytes:
        return self._handle.export(_core.PRIVATE_SEED)

    def raw(self) -> bytes:
        return self._handle.export(_core.PRIVATE_RAW)

    def save(self, name: Path, passphrase: str | Buffer | None = None) -> None:
        """Writes NAME.key, which only its owner may read, and NAME.pub. It overwrites neither."""
        self._handle.save(os.fsencode(name), as_bytes(passphrase))
        self.public_key._handle = _core.load_public(os.fsencode(name) + b".pub")  # so that jobs know its file too

    def sign(self, message: Buffer, context: Buffer = b"", *, deterministic: bool = False) -> bytes:
        return self.sign_batch([message], context, "cpu", deterministic=deterministic)[0]

    def sign_batch(
        self,
        messages: Batch,
        context: Buffer = b"",
        device: str = "auto",
        *,
        threads: int = 0,
        deterministic: bool = False,
        self_check: bool = True,
        out: Buffer | None = None,
    ) -> ByteStrings:
        """Signs each message. The signatures go to new memory, or to `out`, such as an earlier result's `buffer`."""
        items = items_of(messages, "a message")
        return self._sign(engine(device, threads), items, False, context, _flags(deterministic, self_check), out)

    def sign_mu(self, mu: Buffer, *, deterministic: bool = False) -> bytes:
        """Signs the message that PublicKey.mu() was given."""
        return self.sign_mu_batch([mu], "cpu", deterministic=deterministic)[0]

    def sign_mu_batch(
        self,
        mu: Batch,
        device: str = "auto",
        *,
        threads: int = 0,
        deterministic: bool = False,
        self_check: bool = True,
        out: Buffer | None = None,
    ) -> ByteStrings:
        items = items_of(mu, "a mu")
        return self._sign(engine(device, threads), items, True, b"", _flags(deterministic, self_check), out)

    def sign_tokens(
        self,
        payloads: Batch,
        device: str = "auto",
        *,
        threads: int = 0,
        deterministic: bool = False,
        self_check: bool = True,
        out: Buffer | None = None,
        **options: object,
    ) -> Tokens:
        """Makes a JWS token of each payload. The options are the format's, such as `header={"typ": "JWT"}`."""
        flags = _flags(deterministic, self_check)
        return sign_tokens(self._handle, payloads, engine(device, threads), flags, out, options)

    def issue_certificates(
        self,
        requests: Iterable[str] | Batch,
        device: str = "auto",
        *,
        threads: int = 0,
        self_check: bool = True,
        **options: object,
    ) -> Certificates:
        """Gives each request, in PEM or DER, a certificate. The options `cert` and `profile` name their files."""
        return issue_certificates(self._handle, requests, engine(device, threads), _flags(False, self_check), options)

    def decapsulate(self, ciphertext: Buffer) -> bytes:
        return self.decapsulate_batch([ciphertext], "cpu")[0]

    def decapsulate_batch(self, ciphertexts: Batch, device: str = "auto", *, threads: int = 0) -> ByteStrings:
        """Recovers each secret. A ciphertext that was altered gives an unrelated secret, and no error."""
        items = items_of(ciphertexts, "a ciphertext")
        secrets = ByteStrings(len(items), self._handle.secret_size)
        _core.decapsulate(engine(device, threads), self._handle, items, secrets.buffer)
        return secrets

    def close(self) -> None:
        """Wipes the key, for all who refer to it, once any call that is using it has returned. A job is stopped."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pqsign.PrivateKey {self.algorithm} {self.key_id}>"

    def _sign(
        self, devices: _core.Engine, items: _core.Items, are_mu: bool, context: Buffer, flags: int, out: Buffer | None
    ) -> ByteStrings:
        signatures = ByteStrings(len(items), self._handle.signature_size, out)
        _core.sign(devices, self._handle, items, are_mu, context, flags, signatures.buffer, signatures.sizes)
        return signatures
