"""Checks an ID token, as OpenID Connect Core 3.1.3.7 asks."""

import time
from contextlib import suppress

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import JWKRegistry
from joserfc.jws import JWSRegistry

from sealtrace.auth.oidc.remote import Documents, Endpoints, Json
from sealtrace.auth.oidc.repository import Provider
from sealtrace.errors import Unauthorized
from sealtrace.folder import DataFolder

# Public-key algorithms only: neither `none`, nor an HMAC that a public key could be the key of.
ALGORITHMS = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    *("ES256", "ES384", "ES512", "EdDSA", "Ed25519"),
)
CLOCK_LEEWAY_SECONDS = 120
MAX_KEYS = 50
MAX_SUBJECT = 255

# Providers add header members of their own.
_registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)


def verified_claims(
    folder: DataFolder, provider: Provider, endpoints: Endpoints, token: object, nonce: str
) -> Json:
    if not isinstance(token, str):
        raise _bad("is missing")
    documents = folder.shared(Documents)
    # The token comes from the provider itself, so no stranger can cause the second request.
    claims = _signed_claims(token, documents.get(endpoints.keys)) or _signed_claims(
        token, documents.get(endpoints.keys, fresh=True)
    )
    if not claims:
        raise _bad("is not signed by any of its keys, with an algorithm that is allowed")
    audience = claims.get("aud")
    audiences = audience if isinstance(audience, list) else [audience]
    party = claims.get("azp", provider.client_id if len(audiences) == 1 else None)
    subject = claims.get("sub")
    if claims.get("iss") != provider.issuer:
        raise _bad("names another issuer")
    if provider.client_id not in audiences or party != provider.client_id:
        raise _bad("is meant for another client")
    if claims.get("nonce") != nonce:
        raise _bad("belongs to another sign-in")
    if not _is_current(claims):
        raise _bad("has expired or is not yet valid, by this server's clock")
    if not (isinstance(subject, str) and 0 < len(subject) <= MAX_SUBJECT and subject.isprintable()):
        raise _bad("names no subject")
    return claims


def _signed_claims(token: str, key_set: Json) -> Json | None:
    """Every key is tried: a token need not name its key, and one odd key must not spoil the set."""
    keys = key_set.get("keys")
    for key in keys[:MAX_KEYS] if isinstance(keys, list) else []:
        with suppress(JoseError, ValueError, TypeError, KeyError, RecursionError):
            return jwt.decode(token, JWKRegistry.import_key(key), registry=_registry).claims
    return None


def _is_current(claims: Json) -> bool:
    now, expires, issued = time.time(), claims.get("exp"), claims.get("iat")
    starts = (issued, claims.get("nbf", issued))
    return (
        isinstance(expires, int | float)
        and now - CLOCK_LEEWAY_SECONDS < expires
        and all(isinstance(at, int | float) and at < now + CLOCK_LEEWAY_SECONDS for at in starts)
    )


def _bad(fault: str) -> Unauthorized:
    return Unauthorized(f"The provider's ID token {fault}; try again, or tell an admin.")
