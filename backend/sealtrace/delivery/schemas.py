import re
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.errors import BadInput

Level = Literal["warning", "gaps", "suspicious", "tampered"]
Event = Literal["raised", "repeated", "worsened", "ended", "cleared", "resolved", "test"]
ChannelKind = Literal["webhook", "email", "syslog"]

#: From least to most urgent.
LEVELS: tuple[Level, ...] = ("warning", "gaps", "suspicious", "tampered")


class Notice(TypedDict):
    """The latest news of one `subject`, such as `alert/12`. `page` is a path in the web app."""

    subject: str
    event: Event
    verdict: Level
    kind: str
    title: str
    host: str | None
    log: str | None
    message: str
    facts: dict[str, str]
    count: int
    time: str
    page: str


class WebhookTarget(TypedDict):
    """`secret` keys the signature. Neither it nor the URL's path is ever shown again."""

    kind: Literal["webhook"]
    url: str
    secret: NotRequired[str | None]
    ca_certificate: NotRequired[str | None]


class EmailTarget(TypedDict):
    """`security` is `starttls` unless given, and `port` is the usual one for it."""

    kind: Literal["email"]
    host: str
    port: NotRequired[int | None]
    security: NotRequired[Literal["starttls", "tls", "none"]]
    sender: str
    recipients: list[str]
    username: NotRequired[str | None]
    password: NotRequired[str | None]
    ca_certificate: NotRequired[str | None]


class SyslogTarget(TypedDict):
    """`transport` is `tls` unless given, and `port` is the usual one for it."""

    kind: Literal["syslog"]
    host: str
    port: NotRequired[int | None]
    transport: NotRequired[Literal["udp", "tcp", "tls"]]
    ca_certificate: NotRequired[str | None]


Target = WebhookTarget | EmailTarget | SyslogTarget


class ChannelRequest(TypedDict):
    """`minimum_verdict` is `warning` unless given."""

    name: str
    target: Target
    minimum_verdict: NotRequired[Level]


class ChannelChange(TypedDict, total=False):
    """A `target` replaces the old one whole, so a stored secret never goes to a new address."""

    target: Target
    minimum_verdict: Level
    enabled: bool


class Channel(TypedDict):
    """`destination` holds no secret. `failed` counts the `pending` notices that were tried
    before, and `error` is why the last attempt failed, if it did.
    """

    name: str
    kind: ChannelKind
    destination: str
    minimum_verdict: Level
    enabled: bool
    has_secret: bool
    pending: int
    failed: int
    last_sent_at: str | None
    error: str | None


class ChannelList(TypedDict):
    channels: list[Channel]


class ChannelTest(TypedDict):
    delivered: bool
    message: str


class Delivery(TypedDict):
    """How far a subject's latest news has got on one channel. `failing` is still tried again."""

    channel: str
    kind: ChannelKind
    state: Literal["pending", "failing", "sent", "abandoned"]
    sent: int
    sent_at: str | None
    failures: int
    error: str | None


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise BadInput("A channel's name is up to 64 letters, digits, dots and dashes; change it.")
    return name
