"""Certificates as people hand them in, and as they are shown."""

import ssl
from collections.abc import Iterable
from hashlib import sha256

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from sealtrace.clock import iso_second
from sealtrace.errors import BadInput
from sealtrace.fingerprints import fingerprint
from sealtrace.stamps.schemas import CertificateSummary

# With the roots, those beside a stamp are within the exhibit format's 16.
MAX_CERTIFICATES = 8
MAX_TEXT = 64 << 10
MAX_NAME = 200


def checked(text: str, what: str) -> str:
    """The certificates of some PEM text, once each and with nothing between them."""
    if "PRIVATE KEY" in text:
        raise BadInput(f"There is a private key among the {what}; give certificates alone.")
    if len(text) > MAX_TEXT:
        raise BadInput(f"The {what} are larger than 64 KiB; give only this authority's.")
    try:
        found = list(dict.fromkeys(from_pem(text)))
    except (ValueError, x509.InvalidVersion):
        raise BadInput(
            f"The {what} cannot be read; give PEM text, from -----BEGIN CERTIFICATE----- on."
        ) from None
    if len(found) > MAX_CERTIFICATES:
        raise BadInput(
            f"There are more than {MAX_CERTIFICATES} {what}; give only this authority's."
        )
    return to_pem(found)


def from_pem(text: str) -> list[bytes]:
    found = x509.load_pem_x509_certificates(text.encode()) if text.strip() else []
    return [certificate.public_bytes(Encoding.DER) for certificate in found]


def to_pem(encoded: Iterable[bytes]) -> str:
    return "".join(map(ssl.DER_cert_to_PEM_cert, encoded))


def summary(der: bytes) -> CertificateSummary:
    digest = sha256(der).digest()
    try:
        certificate = x509.load_der_x509_certificate(der)
        common = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
        name = str(common[0].value) if common else certificate.subject.rfc4514_string()
        expires_at = iso_second(certificate.not_valid_after_utc.timestamp())
    except (ValueError, x509.InvalidVersion):
        name, expires_at = "(a certificate that cannot be read)", None
    return CertificateSummary(
        name=name[:MAX_NAME],
        sha256=digest.hex(),
        fingerprint=fingerprint(digest),
        expires_at=expires_at,
    )
