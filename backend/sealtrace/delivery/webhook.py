"""One signed POST a batch."""

import hmac
import json
import logging
import re

import httpx

from sealtrace import __version__
from sealtrace.delivery import targets
from sealtrace.delivery.batch import TIMEOUT_SECONDS, Batch, Refused, headline
from sealtrace.delivery.schemas import WebhookTarget
from sealtrace.text import printable

BODY_VERSION = 1
NOTICES_IN_TEXT = 10

# At the level INFO, httpx logs each URL, and ours are secrets.
logging.getLogger("httpx").setLevel(logging.WARNING)


def send(target: WebhookTarget, batch: Batch) -> None:
    notices = [
        {name: value for name, value in notice.items() if name != "page"}
        | {"url": batch.link(notice)}
        for notice in batch.worst_first()
    ]
    body = json.dumps({"version": BODY_VERSION, "text": chat_text(batch), "notices": notices})
    stamp = str(int(batch.time))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"sealtrace/{__version__}",
        "Sealtrace-Timestamp": stamp,
    }
    if secret := target.get("secret"):
        signature = hmac.digest(secret.encode(), f"{stamp}.{body}".encode(), "sha256")
        headers["Sealtrace-Signature"] = f"v1={signature.hex()}"
    try:
        with (
            httpx.Client(
                verify=targets.trust(target), timeout=TIMEOUT_SECONDS, follow_redirects=False
            ) as client,
            # As a stream, so that the answer's body is never read.
            client.stream("POST", target["url"], content=body, headers=headers) as response,
        ):
            status = response.status_code
    except (httpx.NetworkError, httpx.TimeoutException) as error:
        raise Refused(str(error) or "it did not answer") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # Their texts can quote the request or the answer.
        raise Refused(f"the exchange failed with {type(error).__name__}") from None
    if httpx.codes.is_redirect(status):
        raise Refused(f"it answered HTTP {status}, and redirects are not followed")
    if not httpx.codes.is_success(status):
        raise Refused(f"it answered HTTP {status}")


def chat_text(batch: Batch) -> str:
    notices = batch.worst_first()
    lines = [f"Sealtrace, {batch.summary()}"] if len(notices) > 1 else []
    for notice in notices[:NOTICES_IN_TEXT]:
        lines.append(_inert(headline(notice, None)))
        if host := notice["host"]:
            lines[-1] = f"{_quoted(host)} {lines[-1]}"
        if len(notices) == 1:
            lines.append(_quoted(notice["message"]))
            lines += [f"{label}: {_quoted(text)}" for label, text in notice["facts"].items()]
        if link := batch.link(notice):
            lines.append(link)
    if len(notices) > NOTICES_IN_TEXT:
        lines.append(f"and {len(notices) - NOTICES_IN_TEXT:,} more")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """As code, which no chat tool reads as Markdown."""
    return f"`{_inert(text)}`"


def _inert(text: str) -> str:
    """Slack finds links and mentions even in code."""
    text = printable(text).replace("`", "'").replace("://", "[://]").replace("@", "[at]")
    return re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", text)
