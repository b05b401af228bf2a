"""What each kind of channel puts on the wire."""

import email
import email.policy
import hashlib
import hmac
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.tests.alerts.findings import NOW, finding
from backend.tests.in_process import admin
from sealtrace.alerts.notices import of_unstored
from sealtrace.delivery import mail, syslog, targets, webhook
from sealtrace.delivery.batch import Batch
from sealtrace.delivery.sending import attempt
from sealtrace.errors import BadInput

SECRET = "0123456789abcdef-secret"
MAIL = {"kind": "email", "host": "127.0.0.1", "sender": "s@example.org"}
SYSLOG = {"kind": "syslog", "host": "127.0.0.1"}
TRICKS = ["\r\nBcc: x@example.org", "=?utf-8?q?=0D=0ABcc:x?=", "<!channel>", "@all", "`", "\u2028"]
TRICKS += ["[a](http://example.org)", "\n.\n", "12 <0>1 ", "\0", "\udc80", "é" * 900]
hostile = st.lists(st.sampled_from(TRICKS) | st.text(min_size=1, max_size=5), min_size=1).map(
    "".join
)


def batch(*hosts, **changes):
    notices = [of_unstored(finding(host=host, **changes), 1, NOW) for host in hosts]
    return Batch(notices, "https://sealtrace.example.org/", NOW)


def send(target, *hosts):
    return attempt(targets.checked(target), batch(*hosts or ["web-1"]))


def test_a_webhook_is_signed_and_follows_no_redirect(hooks):
    assert send(hooks.target("/in", secret=SECRET)).delivered
    [(_, headers, body)] = hooks.requests
    expected = hmac.new(SECRET.encode(), b"1900000000." + body, hashlib.sha256).hexdigest()
    assert headers["Sealtrace-Timestamp"] == "1900000000"
    assert headers["Sealtrace-Signature"] == f"v1={expected}"
    [posted] = hooks.take("/in")
    assert posted["notices"][0]["url"] == "https://sealtrace.example.org/alerts"
    assert "web-1" in posted["text"]

    hooks.statuses["/private-path"] = 307
    outcome = send(hooks.target("/private-path"))
    assert (outcome.delivered, len(hooks.requests)) == (False, 1)
    assert "redirects are not followed" in outcome.problem
    assert "private-path" not in outcome.problem


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_needs_a_trusted_certificate_and_the_password(smtp, tls, security):
    port, envelopes = smtp(security)
    target = {**MAIL, "port": port, "security": security, "recipients": ["soc@example.org"]}
    target |= {"username": "sealtrace", "password": "hunter2-hunter2"}
    assert "certificate verify failed" in send(target).problem
    target["ca_certificate"] = tls[1]
    assert "refused the user name or password" in send({**target, "password": "wrong"}).problem
    assert envelopes == []
    assert send(target).problem is None
    message = email.message_from_bytes(envelopes[0].content, policy=email.policy.default)
    assert message["Subject"] == "[Sealtrace] Gaps on web-1: Events were lost before sealing"
    assert "What to do: Look at the host." in message.get_content()


def test_mail_never_falls_back_to_plain_text_and_names_who_missed_it(smtp):
    port, envelopes = smtp("none")
    target = {**MAIL, "port": port, "recipients": ["soc@example.org", "gone@example.org"]}
    assert ("STARTTLS" in send(target).problem, envelopes) == (True, [])
    outcome = send({**target, "security": "none"})
    assert (outcome.delivered, envelopes[0].rcpt_tos) == (True, ["soc@example.org"])
    assert "refused gone@example.org" in outcome.problem


def host_in(message):
    header = rb"<108>1 2030-03-17T17:46:40Z [!-~]+ sealtrace - raised - "
    return json.loads(re.fullmatch(header + rb"([ -~]+)", message)[1])["host"]


def test_syslog_over_udp():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        send({**SYSLOG, "transport": "udp", "port": receiver.getsockname()[1]}, "a", "b")
        assert [host_in(receiver.recv(4096)) for _ in "ab"] == ["a", "b"]


@pytest.mark.parametrize("transport", ["tcp", "tls"])
def test_syslog_over_a_stream(listener, tls, transport):
    def receive():
        stream = listener.accept()[0]
        if transport == "tls":
            stream = tls[0].wrap_socket(stream, server_side=True)
        with stream, stream.makefile("rb") as file:
            return file.read()

    target = {**SYSLOG, "transport": transport, "port": listener.getsockname()[1]}
    with ThreadPoolExecutor(1) as pool:
        if transport == "tls":
            pool.submit(receive)
            assert "certificate verify failed" in send(target).problem
        received = pool.submit(receive)
        assert send({**target, "ca_certificate": tls[1]}, "a", "b\n9 <0>1 c").delivered
    rest, hosts = received.result(), []
    while rest:
        length, _, rest = rest.partition(b" ")
        hosts.append(host_in(rest[: int(length)]))
        rest = rest[int(length) :]
    assert hosts == ["a", "b\n9 <0>1 c"]


@settings(max_examples=40)
@given(hostile)
def test_hostile_text_stays_text(text):
    harmless, attack = (batch(t, message=t, remedy=t) for t in ("x", text))
    target = {**MAIL, "recipients": ["soc@example.org"]}
    plain, attacked = (
        email.message_from_bytes(mail.compose(target, b).as_bytes(), policy=email.policy.default)
        for b in (harmless, attack)
    )
    assert attacked.keys() == plain.keys()
    assert attacked["Subject"].isprintable()
    assert len(attacked.get_content().splitlines()) == len(plain.get_content().splitlines())

    line = syslog.message(attack.notices[0], attack)
    assert len(line) <= syslog.MAX_BYTES
    host_in(line)

    chat = webhook.chat_text(attack)
    assert chat.split("`")[::2] == webhook.chat_text(harmless).split("`")[::2]
    assert not re.search(r"[<>@\n]|\w://", "".join(chat.split("`")[1::2]))


@pytest.mark.parametrize(
    "target",
    [
        {"kind": "webhook", "url": "ftp://example.org/"},
        {"kind": "webhook", "url": "https://example.org:99999/"},
        {"kind": "webhook", "url": "https://example.org/a\r\nb"},
        {"kind": "webhook", "url": "https://example.org/", "secret": "short"},
        {**MAIL, "recipients": []},
        {**MAIL, "recipients": ["a@example.org\r\nRCPT TO:<b@example.org>"]},
        {**MAIL, "recipients": ["a@b"], "username": "u"},
        {**MAIL, "recipients": ["a@b"], "username": "u", "password": "p", "security": "none"},
        {**SYSLOG, "host": "example.org:514"},
        {**SYSLOG, "port": 0},
        {**SYSLOG, "ca_certificate": "not PEM"},
    ],
)
def test_a_bad_target_is_refused(target):
    with pytest.raises(BadInput):
        targets.checked(target)


def test_secrets_go_in_and_never_come_out(folder, hooks):
    api = admin(folder)
    request = {"name": "chat", "target": hooks.target(f"/{SECRET}", secret=SECRET)}
    mailed = {**MAIL, "recipients": ["a@example.org"], "username": "u", "password": SECRET}
    answers = [
        api.post("channels", json=request),
        api.post("channels", json=request),
        api.post("channels", json={**request, "minimum_verdict": "loud"}),
        api.post("channels/chat/test"),
        api.get("channels"),
        api.patch("channels/chat", json={"target": {**mailed, "port": hooks.server_port}}),
        api.delete("channels/chat"),
        api.post("channels/chat/test"),
    ]
    assert [answer.status_code for answer in answers] == [200, 409, 422, 200, 200, 200, 200, 404]
    assert answers[3].json()["delivered"]
    assert hooks.take(f"/{SECRET}")[0]["notices"][0]["event"] == "test"
    with folder.reading() as connection:
        dump = "\n".join(connection.connection.iterdump())
    assert "channel.remove" in dump
    everything = dump + "".join(answer.text for answer in answers)
    assert SECRET not in everything
    assert SECRET.encode().hex() not in everything.lower()


def test_the_command_line_reads_secrets_from_standard_input(local_cli, hooks):
    given = f"{hooks.target('/local_cli')['url']}\n{SECRET}\n".encode()
    flags = ("--webhook", "--url-file", "-", "--secret-file", "-")
    assert local_cli.json("channels", "add", "chat", *flags, stdin=given)["has_secret"]
    hooks.statuses["/local_cli"] = 500
    assert "HTTP 500" in local_cli.text("channels", "test", "chat", code=2)
