"""Sets, their review, and what the server believes of a host."""

import json
from hashlib import sha256

import pytest
from sqlalchemy.exc import DBAPIError

from backend.tests.fleet.simulated import RULES, Host, Site
from backend.tests.reduction.loops import REDUCTION, TEMPLATES, act, store
from sealtrace.ledger.key import server_key
from sealtrace.reduction.repository import sets

NOTHING = {"state": "none", "offer": None}


def roll_out(host: Host, number: int | None, **more: object):
    request = {"set": number, "hosts": [host.name], **more}
    return host.site.api.post("reduction/rollouts", json=request)


def state(host: Host) -> str:
    listed = host.site.api.get("reduction/hosts").json()["hosts"]
    return next(it["state"] for it in listed if it["host"] == host.name)


def take_offer(host: Host) -> tuple[str, bool, str]:
    offered = host.poll(templates=NOTHING).json()["templates"]
    message = bytes.fromhex(offered["message"])
    assert server_key(host.site.folder).verifies(message[:-64], message[-64:])
    assert (message[18], message[19:51].hex()) == (4, host.sealer.log_id)
    body = message[67:-64]
    assert body[17:] == sha256(offered["text"].encode()).digest()
    return body[:16].hex(), bool(body[16]), offered["text"]


def test_a_review_that_drops_a_template_makes_a_new_set(site: Site, host: Host) -> None:
    draft = store(site.api, reviewed=False)
    assert roll_out(host, draft["id"]).status_code == 409
    first, second = (template["id"] for template in draft["templates"])
    review = f"reduction/sets/{draft['id']}/review"
    for refused in (["xyz"], [""], [first, second]):
        assert site.api.post(review, json={"drop": refused}).status_code == 400

    cut = site.api.post(review, json={"drop": [first[:12]]}).json()
    assert ([it["id"] for it in cut["templates"]], cut["parent"]) == ([second], draft["id"])
    assert site.ledger("templates.review")[0] == {"set": cut["id"], "kept": 1, "dropped": 1}
    assert site.api.get(f"reduction/sets/{draft['id']}/file").text == TEMPLATES
    assert roll_out(host, cut["id"]).is_success
    with pytest.raises(DBAPIError), site.folder.transaction() as connection:
        connection.execute(sets.update().values(text=""))


def test_an_unsafe_file_is_refused_with_its_line(site: Site) -> None:
    text = TEMPLATES.replace('"read"', '"execve"')
    refusal = site.api.post("reduction/sets", json={"name": "bad", "text": text})
    assert refusal.status_code == 400
    assert "execve" in refusal.json()["detail"] and "line 8" in refusal.json()["detail"]


def test_only_a_sealed_act_shows_templates_as_loaded(own_site: Site) -> None:
    host, other = own_site.add_host(), own_site.add_host()
    stored = store(own_site.api)
    loaded = {"sha256": stored["sha256"], "merge": True}
    roll_out(host, stored["id"], merge=True).raise_for_status()
    assert "templates" not in other.poll(templates=NOTHING).json()
    assert "templates" not in host.poll().json() and state(host) == "unsupported"

    own_site.crash()
    own_site.start()
    offer, merge, text = take_offer(host)
    assert (merge, text, state(host)) == (True, TEMPLATES, "sending")
    for said, shown in [
        ("offered", "needs-consent"),
        ("refused", "refused"),
        ("active", "unconfirmed"),
    ]:
        news = host.poll(templates={"state": said, "offer": offer, **loaded}).json()
        assert ("templates" in news, state(host)) == (False, shown)

    host.send(act("load", **loaded))
    own_site.crash()
    own_site.start()
    assert (state(host), state(other)) == ("active", "none")
    host.send(act("deactivate", "root", **loaded))
    assert state(host) == "inactive"
    host.send(*[act("load", **loaded)] * 70, act("unload", "root"))
    host.poll(templates={"state": "none", "offer": offer})
    assert state(host) == "overridden"

    host.send(act("load", **loaded))
    roll_out(host, None).raise_for_status()
    assert (take_offer(host)[2], state(host)) == ("", "sending")
    host.send(act("unload"))
    assert state(host) == "none"
    assert own_site.ledger("templates.withdraw")[0]["host"] == host.name


def test_malformed_acts_are_stored_as_evidence_and_believed_by_nobody(host: Host) -> None:
    junk = [b"", b"[" * 5000, b'{"version":1,"act":[],"by":{}}', b'{"version":2,"act":"load"}']
    host.send(*((REDUCTION, record) for record in junk))
    assert state(host) == "none"
    host.send(act("load", "root", sha256="\x1b[2J", login_uid=1e400, templates=7))
    [sealed] = host.site.api.get(f"reduction/hosts/{host.sealer.log_id}/acts").json()["acts"]
    assert (sealed["sha256"], sealed["login_uid"], sealed["template_count"]) == (None, None, 0)


def test_a_host_shows_its_probe_in_place_of_rules(host: Host) -> None:
    probe = {"scope": "cgroup:/a\x1b", "calls": ["read", "write"], "missing_hooks": ["fd_install"]}
    host.send((RULES, json.dumps({"source": "probe", **probe}).encode()))
    shown = host.seen.host()
    assert shown["rules"]["probe"] == {"scope": "cgroup:/a\\u001b", "missing_hooks": ["fd_install"]}
    assert shown["rule_lines"] == ["read", "write"]
