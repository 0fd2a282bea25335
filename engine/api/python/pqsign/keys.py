"""Keys, and what they do to messages in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _core
from .batches import ByteStrings, Verdicts, items_of
from .engines import engine
from .errors import Error, InvalidSignature

if TYPE_CHECKING:
    from typing_extensions import Buffer, Self

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def as_bytes(text: str | Buffer | None) -> Buffer | None:
    return text.encode() if isinstance(text, str) else text


class PublicKey:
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

    @property
    def algorithm(self) -> str:
        return self._handle.algorithm

    @property
    def key_id(self) -> str:
        return self._handle.id

    def pem(self) -> str:
        return self._handle.public_pem().decode()

    def verify(self, message: Buffer, signature: Buffer, context: Buffer = b"") -> None:
        """Raises InvalidSignature unless the signature is valid."""
        if not self.verify_batch([message], [signature], context, "cpu")[0]:
            raise InvalidSignature("the signature does not match", "mismatch")

    def verify_batch(
        self,
        messages: Iterable[Buffer] | Buffer,
        signatures: Iterable[Buffer] | Buffer,
        context: Buffer = b"",
        device: str = "auto",
        *,
        threads: int = 0,
    ) -> Verdicts:
        """Says of each signature whether it is valid for its message."""
        items = items_of(messages)
        verdicts = Verdicts(len(items))
        _core.verify(engine(device, threads), self._handle, items, items_of(signatures), context, verdicts.buffer)
        return verdicts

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

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return PublicKey.parse, (self.pem(),)

    def __repr__(self) -> str:
        return f"<pqsign.PublicKey {self.algorithm} {self.key_id}>"


class PrivateKey:
    """A key that signs, or that decapsulates. close(), or leaving a `with` block, wipes it from memory."""

    def __init__(self, handle: _core.Key) -> None:
        if not isinstance(handle, _core.Key):
            raise TypeError("use PrivateKey.generate(), PrivateKey.load() or PrivateKey.parse()")
        self._handle: _core.Key | None = handle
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

    @property
    def algorithm(self) -> str:
        return self.public_key.algorithm

    @property
    def key_id(self) -> str:
        return self.public_key.key_id

    def pem(self, passphrase: str | Buffer | None = None) -> str:
        """The private key itself, encrypted if there is a passphrase."""
        return self._open().private_pem(as_bytes(passphrase)).decode()

    def save(self, name: Path, passphrase: str | Buffer | None = None) -> None:
        """Writes NAME.key, which only its owner may read, and NAME.pub. It overwrites neither."""
        self._open().save(os.fsencode(name), as_bytes(passphrase))

    def sign(self, message: Buffer, context: Buffer = b"", *, deterministic: bool = False) -> bytes:
        return self.sign_batch([message], context, "cpu", deterministic=deterministic)[0]

    def sign_batch(
        self,
        messages: Iterable[Buffer] | Buffer,
        context: Buffer = b"",
        device: str = "auto",
        *,
        threads: int = 0,
        deterministic: bool = False,
        self_check: bool = True,
        out: Buffer | None = None,
    ) -> ByteStrings:
        """Signs each message. The signatures go to new memory, or to `out`, such as an earlier result's `buffer`."""
        handle = self._open()
        items = items_of(messages)
        signatures = ByteStrings(len(items), handle.signature_size, out)
        flags = (_core.DETERMINISTIC if deterministic else 0) | (0 if self_check else _core.NO_SELF_CHECK)
        _core.sign(engine(device, threads), handle, items, context, flags, signatures.buffer, signatures.sizes)
        return signatures

    def decapsulate(self, ciphertext: Buffer) -> bytes:
        return self.decapsulate_batch([ciphertext], "cpu")[0]

    def decapsulate_batch(
        self, ciphertexts: Iterable[Buffer] | Buffer, device: str = "auto", *, threads: int = 0
    ) -> ByteStrings:
        """Recovers each secret. A ciphertext that was altered gives an unrelated secret, and no error."""
        handle = self._open()
        items = items_of(ciphertexts)
        secrets = ByteStrings(len(items), handle.secret_size)
        _core.decapsulate(engine(device, threads), handle, items, secrets.buffer)
        return secrets

    def close(self) -> None:
        """Wipes the key, once any call that is using it has returned."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pqsign.PrivateKey {self.algorithm} {self.key_id}>"

    def _open(self) -> _core.Key:
        handle = self._handle
        if handle is None:
            raise Error("the key is closed", "key")
        return handle
