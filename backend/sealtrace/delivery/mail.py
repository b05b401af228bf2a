"""One plain-text e-mail a batch."""

import smtplib
import socket
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from sealtrace.delivery import targets
from sealtrace.delivery.batch import TIMEOUT_SECONDS, Batch, Refused, headline
from sealtrace.delivery.schemas import EmailTarget, Notice
from sealtrace.text import printable

MAX_SUBJECT = 200
NOTICES_IN_FULL = 20


def send(target: EmailTarget, batch: Batch) -> str | None:
    """If only some recipients took it, says who did not. Another try would flood the others."""
    try:
        with closing(_connect(target)) as server:
            if target["security"] == "starttls":
                server.starttls(context=targets.trust(target))
            if username := target.get("username"):
                server.login(username, target.get("password") or "")
            message = compose(target, batch)
            refused = server.send_message(message, target["sender"], target["recipients"])
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPAuthenticationError as error:
        raise Refused(f"it refused the user name or password with {error.smtp_code}") from None
    except smtplib.SMTPRecipientsRefused:
        raise Refused("it refused every recipient") from None
    except smtplib.SMTPResponseException as error:
        words = error.smtp_error
        said = words.decode(errors="replace") if isinstance(words, bytes) else words
        raise Refused(f"it answered {error.smtp_code} {said}") from None
    return f"it refused {', '.join(refused)}" if refused else None


def _connect(target: EmailTarget) -> smtplib.SMTP:
    host, port, name = target["host"], target["port"] or 0, socket.gethostname()
    if target["security"] == "tls":
        context = targets.trust(target)
        return smtplib.SMTP_SSL(host, port, name, timeout=TIMEOUT_SECONDS, context=context)
    return smtplib.SMTP(host, port, name, timeout=TIMEOUT_SECONDS)


def compose(target: EmailTarget, batch: Batch) -> EmailMessage:
    notices = batch.worst_first()
    subject = batch.summary() if len(notices) > 1 else headline(notices[0], notices[0]["host"])
    message = EmailMessage()
    message["From"] = target["sender"]
    message["To"] = ", ".join(target["recipients"])
    # `=?` would start an encoded word, which can hide a line break.
    message["Subject"] = f"[Sealtrace] {printable(subject).replace('=?', '= ?')[:MAX_SUBJECT]}"
    message["Date"] = formatdate(batch.time, usegmt=True)
    message["Message-ID"] = make_msgid(domain=target["sender"].partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    paragraphs = [_in_full(notice, batch) for notice in notices[:NOTICES_IN_FULL]]
    if rest := notices[NOTICES_IN_FULL:]:
        paragraphs.append([headline(notice, notice["host"]) for notice in rest])
    body = "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs)
    message.set_content(body, cte="quoted-printable")
    return message


def _in_full(notice: Notice, batch: Batch) -> list[str]:
    facts = {"What happened": notice["message"], **notice["facts"], "Reported": notice["time"]}
    if link := batch.link(notice):
        facts["Page"] = link
    return [headline(notice, notice["host"]), *(f"  {k}: {text}" for k, text in facts.items())]
