"""Saves a log as the JSON of other tools, by their documented layouts."""

import errno
import ipaddress
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from backend.tests.forms.records import TYPE_NUMBERS, Event, Record, arguments, text
from backend.tests.forms.texts import Form

Document = dict[str, Any]
Shipper = Callable[[Event], Iterator[Document]]

TEXT_KEYS = {b"comm", b"exe", b"name", b"cwd", b"key", b"proctitle", b"saddr"}
REGISTERS = (b"a0", b"a1", b"a2", b"a3")
USERS = {
    "auid": "user.audit",
    "uid": "user",
    "gid": "user.group",
    "euid": "user.effective",
    "egid": "user.effective.group",
    "suid": "user.saved",
    "sgid": "user.saved.group",
    "fsuid": "user.filesystem",
    "fsgid": "user.filesystem.group",
}
MOVED = {
    "pid": "process.pid",
    "ppid": "process.parent.pid",
    "comm": "process.name",
    "exe": "process.executable",
    "cwd": "process.working_directory",
    "proctitle": "process.title",
    "ses": "auditd.session",
    "subj": "user.selinux.user",
    **{key: f"{user}.id" for key, user in USERS.items()},
}


def filebeat(event: Event) -> Iterator[Document]:
    for record in event:
        yield {"message": record.without_node.decode(), "host": {"name": record.node.decode()}}


def journal(event: Event) -> Iterator[Document]:
    for record in event:
        message = b"%s %s" % (record.kind, record.body)
        yield {
            "_HOSTNAME": record.node.decode(),
            "_AUDIT_TYPE": str(TYPE_NUMBERS[record.kind]),
            "_AUDIT_ID": str(record.serial),
            "_SOURCE_REALTIME_TIMESTAMP": f"{record.millis}000",
            "MESSAGE": message.decode(),
        }


def journal_of_forwarder(event: Event) -> Iterator[Document]:
    for record in event:
        yield {"MESSAGE": list(record.line) if record.enriched else record.line.decode()}


def auditbeat_with_originals(event: Event) -> Iterator[Document]:
    lines = [record.without_node.decode() for record in event]
    yield {"event": {"original": lines}, "agent": {"hostname": event[0].node.decode()}}


def decoded_fields(record: Record) -> dict[str, str]:
    values = {
        key: text(value) if key in TEXT_KEYS else value.strip(b'"')
        for key, value in record.fields.items()
    }
    return {
        key.decode(): value.replace(b"\0", b" ").decode(errors="replace")
        for key, value in values.items()
        if value is not None
    }


def socket(address: bytes) -> Document:
    port = str(int.from_bytes(address[2:4]))
    match address[0]:
        case 1:
            return {"family": "unix", "path": address[2:].split(b"\0")[0].decode()}
        case 2:
            return {"family": "ipv4", "addr": str(ipaddress.ip_address(address[4:8])), "port": port}
        case 10:
            ip = ipaddress.ip_address(address[8:24])
            return {"family": "ipv6", "addr": str(ip), "port": port}
        case _:
            return {"family": "netlink", "saddr": address.hex().upper()}


def auditbeat(event: Event) -> Iterator[Document]:
    """Without the original lines, as Auditbeat ships by default. Needs an ENRICHED log."""
    first = event[0]
    document: Document = {"@timestamp": first.time.isoformat(), "host.name": first.node.decode()}
    data: Document = {}
    for record in sorted(event, key=lambda record: record.kind != b"SYSCALL"):
        names = {key.decode().lower(): name.decode() for key, name in record.names.items()}
        if record.kind == b"PATH":
            document.setdefault("auditd.paths", []).append(decoded_fields(record))
        elif record.kind == b"SOCKADDR":
            data["socket"] = socket(bytes.fromhex(record.fields[b"saddr"].decode()))
        elif record.kind == b"EXECVE":
            document["process.args"] = [part.decode(errors="replace") for part in arguments(event)]
        else:
            fields = decoded_fields(record)
            if record.kind != b"SYSCALL" and "syscall" in data:
                fields.pop("key", None)
            data = fields | data
            data |= {key: names[key] for key in ("arch", "syscall") if key in names}
            document |= {f"{USERS[key]}.name": names[key] for key in USERS.keys() & names.keys()}
    document |= {field: data.pop(key) for key, field in MOVED.items() if key in data}
    if int(data.get("exit", 0)) < 0:
        data["exit"] = errno.errorcode.get(-int(data["exit"]), data["exit"])
    data.pop("items", None)
    outcome = data.pop("success", None) or data.pop("res", None)
    if "res" in data:
        data["result"] = "success" if data.pop("res") == "1" else "fail"
    results = {None: "unknown", "yes": "success", "1": "success", "success": "success"}
    document["tags"] = data.pop("key", "").split()
    document["auditd"] = {
        "sequence": first.serial,
        "message_type": first.kind.decode().lower(),
        "result": results.get(outcome, "fail"),
        "data": data,
    }
    yield {
        field: value for field, value in document.items() if value not in ("unset", "4294967295")
    }


def percent_encoded(value: bytes) -> str:
    return re.sub(rb"[^ -~]|[%+]", lambda match: b"%%%02x" % match[0][0], value).decode()


def laurel_value(key: bytes, value: bytes) -> str | int | None:
    if key in TEXT_KEYS:
        decoded = text(value)
        return None if decoded is None else percent_encoded(decoded)
    if key == b"mode":
        return f"0o{int(value, 8):o}"
    if key in (b"arch", b"cap_fp", b"cap_fi", b"cap_fver", *REGISTERS):
        return hex(int(value, 16))
    return int(value) if re.fullmatch(rb"-?\d+", value) else percent_encoded(value.strip(b'"'))


def laurel(event: Event) -> Iterator[Document]:
    document: Document = {"ID": event[0].stamp.decode(), "NODE": event[0].node.decode()}
    for record in event:
        kind = record.kind.decode()
        if kind == "EXECVE":
            words = [percent_encoded(word) for word in arguments(event)]
            document[kind] = {"argc": len(words), "ARGV": words}
            continue
        fields: Document = {
            key.decode(): laurel_value(key, value) for key, value in record.fields.items()
        }
        fields |= {key.decode(): percent_encoded(name) for key, name in record.names.items()}
        if record.body.startswith(b"netlabel:"):
            fields["netlabel"] = None
        if kind == "SYSCALL":
            document[kind] = fields
            fields["ARGV"] = [fields.pop(register.decode()) for register in REGISTERS]
        elif kind == "PROCTITLE":
            document[kind] = {"ARGV": fields["proctitle"].split("%00")}
        else:
            document.setdefault(kind, []).append(fields)
    yield document


def shipped(shipper: Shipper, events: list[Event]) -> list[Document]:
    return [document for event in events for document in shipper(event)]


def one_a_line(shipper: Shipper) -> Form:
    return lambda events: b"".join(
        json.dumps(document).encode() + b"\n" for document in shipped(shipper, events)
    )


def search_response(events: list[Event]) -> bytes:
    hits = [{"_index": "a", "_source": hit} for hit in shipped(auditbeat_with_originals, events)]
    return json.dumps({"took": 3, "hits": {"total": {"value": len(hits)}, "hits": hits}}).encode()


def pretty_array(events: list[Event]) -> bytes:
    return json.dumps(shipped(auditbeat_with_originals, events), indent=2).encode()


LAYOUTS: dict[str, Form] = {"search-response": search_response, "pretty-array": pretty_array}

FORMS: dict[str, Form] = {
    "filebeat": one_a_line(filebeat),
    "journal-json": one_a_line(journal),
    "journal-of-forwarder": one_a_line(journal_of_forwarder),
    "auditbeat-originals": one_a_line(auditbeat_with_originals),
    "auditbeat": one_a_line(auditbeat),
    "laurel": one_a_line(laurel),
}
