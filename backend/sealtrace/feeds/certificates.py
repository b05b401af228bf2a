"""The folder's own authority, which vouches for Beats to the listener and the other way round.

It signs no evidence. Its key is in the database, so a restored server accepts the same Beats.
"""

import ssl
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sealtrace.errors import BadInput
from sealtrace.feeds.repository import lasting_value
from sealtrace.folder import DataFolder
from sealtrace.network.tls import subject_names

AUTHORITY_LIFETIME = timedelta(days=30 * 365)
#: Long, as an expired one stops a host's events, and a stolen one can be revoked at once.
LIFETIME = timedelta(days=10 * 365)

_PEM = serialization.Encoding.PEM
_ONLY_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


@dataclass(frozen=True)
class Authority:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    def for_client(self, feed: str, public_key: str) -> x509.Certificate:
        try:
            key = serialization.load_pem_public_key(public_key.encode())
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not (isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1"):
            raise BadInput("The public key cannot be used; give a P-256 key in PEM form.")
        return self._leaf(feed, key, ExtendedKeyUsageOID.CLIENT_AUTH).sign(
            self.key, hashes.SHA256()
        )

    def listener_context(self, hosts: Iterable[str]) -> ssl.SSLContext:
        """With a key and a certificate that last as long as the process."""
        key = new_key()
        draft = self._leaf("Sealtrace", key.public_key(), ExtendedKeyUsageOID.SERVER_AUTH)
        names = x509.SubjectAlternativeName(subject_names(list(hosts)))
        certificate = draft.add_extension(names, critical=False).sign(self.key, hashes.SHA256())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=pem(self.certificate))
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(private_pem(key) + pem(certificate))
            file.flush()
            context.load_cert_chain(file.name)
        return context

    def _leaf(
        self, name: str, key: ec.EllipticCurvePublicKey, use: x509.ObjectIdentifier
    ) -> x509.CertificateBuilder:
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        return (
            _draft(self.certificate.subject, _named(name), key, LIFETIME)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([use]), critical=False)
            .add_extension(issuer, critical=False)
        )


def authority(folder: DataFolder) -> Authority:
    stored = lasting_value(folder, "authority", _new_authority).encode()
    key = serialization.load_pem_private_key(stored, None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return Authority(key, x509.load_pem_x509_certificate(stored))


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def pem(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(_PEM).decode()


def der(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(serialization.Encoding.DER)


def private_pem(key: ec.EllipticCurvePrivateKey) -> str:
    form = serialization.PrivateFormat.PKCS8
    return key.private_bytes(_PEM, form, serialization.NoEncryption()).decode()


def public_pem(key: ec.EllipticCurvePrivateKey) -> str:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(_PEM, form).decode()


def _new_authority() -> str:
    key = new_key()
    key_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key()).digest
    name = _named(f"Sealtrace feeds {key_id.hex()[:16]}")
    certificate = (
        _draft(name, name, key.public_key(), AUTHORITY_LIFETIME)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_ONLY_SIGNS_CERTIFICATES, critical=True)
        .sign(key, hashes.SHA256())
    )
    return private_pem(key) + pem(certificate)


def _draft(
    issuer: x509.Name, subject: x509.Name, key: ec.EllipticCurvePublicKey, lifetime: timedelta
) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)
    return (
        x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + lifetime)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
    )


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
