"""The server's certificate: one that the admin gives, or one of the folder's own lasting key."""

from __future__ import annotations

import ipaddress
import socket
import ssl
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sealtrace.durable import write_private_file
from sealtrace.errors import BadInput, StorageFailure
from sealtrace.folder import DataFolder

KEY_FILE = "tls-key.pem"
CERTIFICATE_FILE = "tls-certificate.pem"
# Apple's systems refuse a certificate that lasts longer than 825 days.
LIFETIME = timedelta(days=820)
RENEWAL = timedelta(days=365)


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path
    is_own: bool = False

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.certificate, self.key, "")
        except OSError as error:
            raise BadInput(
                f"Cannot use {self.certificate} with {self.key} ({error.strerror}); "
                "give a PEM certificate and its unencrypted key."
            ) from None
        return context

    def leaf(self) -> x509.Certificate:
        """The first of the chain. The file may hold more, even the key."""
        return x509.load_pem_x509_certificates(self.certificate.read_bytes())[0]

    def leaf_pem(self) -> str:
        return self.leaf().public_bytes(Encoding.PEM).decode()

    def fingerprint(self) -> str:
        """The certificate's SHA-256, as browsers show it."""
        return self.leaf().fingerprint(hashes.SHA256()).hex(":").upper()


def own_tls_pin(folder: DataFolder) -> str:
    """The hex SHA-256 of the SubjectPublicKeyInfo of the folder's own TLS key."""
    return _pin(folder.shared(_own_key).public_key())


def pin_of(certificate_pem: str) -> str:
    return _pin(x509.load_pem_x509_certificate(certificate_pem.encode()).public_key())


def _pin(key: CertificatePublicKeyTypes) -> str:
    return sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()


def own_tls(folder: DataFolder, hosts: Iterable[str] = ()) -> Tls:
    """A self-signed certificate for this machine and `hosts`.

    It is kept for as long as it fits, as browsers warn anew about each new one.
    """
    key = folder.shared(_own_key)
    tls = Tls(folder.path / CERTIFICATE_FILE, folder.path / KEY_FILE, is_own=True)
    names = subject_names(["localhost", "127.0.0.1", "::1", socket.gethostname(), *hosts])
    if not _fits(tls, key, names):
        write_private_file(tls.certificate, _self_signed(key, names, own_tls_pin(folder)))
    return tls


def _own_key(folder: DataFolder) -> ec.EllipticCurvePrivateKey:
    path = folder.path / KEY_FILE
    if not path.exists():
        made = ec.generate_private_key(ec.SECP256R1())
        pem = made.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        write_private_file(path, pem.decode())
    try:
        key = load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise StorageFailure(
            f"{path} is not the TLS key that agents pin; restore it from a backup."
        )
    return key


def subject_names(hosts: list[str]) -> list[x509.GeneralName]:
    names: list[x509.GeneralName] = []
    for host in dict.fromkeys(host.strip("[]").lower() for host in hosts):
        try:
            if not (address := ipaddress.ip_address(host)).is_unspecified:
                names.append(x509.IPAddress(address))
        except ValueError:
            if host and host.isascii():
                names.append(x509.DNSName(host))
    return names


def _fits(tls: Tls, key: ec.EllipticCurvePrivateKey, names: list[x509.GeneralName]) -> bool:
    try:
        leaf = tls.leaf()
        named = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (FileNotFoundError, ValueError, x509.ExtensionNotFound):
        return False
    return (
        leaf.public_key() == key.public_key()
        and set(names) <= set(named)
        and leaf.not_valid_before_utc < datetime.now(UTC) < leaf.not_valid_after_utc - RENEWAL
    )


def _self_signed(key: ec.EllipticCurvePrivateKey, names: list[x509.GeneralName], pin: str) -> str:
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Sealtrace {pin[:16]}")])
    start = datetime.now(UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        # Whoever trusts it must not thereby let this key vouch for other sites.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(Encoding.PEM).decode()
