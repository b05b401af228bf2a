"""The trust file, its fingerprints, and what an outsider can ask of the server."""

import json
import subprocess
from base64 import b64decode
from hashlib import sha256

from backend.tests.authority import Authority, certify, serving, settings_of
from backend.tests.fleet.simulated import Site
from backend.tests.in_process import admin
from backend.tests.support import SEALTRACE
from sealtrace.checkpoints import service as checkpoints
from sealtrace.fingerprints import fingerprint
from sealtrace.ledger import merkle, notes
from sealtrace.ledger.ed25519 import PublicKey
from sealtrace.ledger.service import note


def test_a_fingerprint_is_ten_groups_of_five_digits():
    digest = bytes.fromhex("000001" + "ffffff" + "0186a0" + "00" * 21 + "ffff")
    assert fingerprint(digest) == "00001 77215" + " 00000" * 8


def test_the_trust_file_has_hosts_revocations_and_the_roots_that_stamps_rest_on(tmp_path):
    site, mistaken, newest = Site(tmp_path / "data"), certify("mistaken"), certify("newest")
    web, db = site.add_host("web"), site.add_host("db")
    db.seen.revoke(from_block=1).raise_for_status()
    with serving(Authority(tmp_path)) as earlier:
        site.api.patch("stamps/authority", json=settings_of(earlier))
        site.api.post("stamps").raise_for_status()
        for root in (mistaken, newest):
            site.api.patch("stamps/authority", json={"roots": root.pem})
    trust = site.api.get("keys/export").json()
    site.crash()

    assert (trust["format"], trust["version"]) == ("sealtrace-trust", 1)
    assert trust["logs"] == [
        {"id": web.seen.log, "host": "web", "revoked_from": None},
        {"id": db.seen.log, "host": "db", "revoked_from": 1},
    ]
    assert list(map(b64decode, trust["timestamp_roots"])) == [newest.der, earlier.root.der]
    [key] = trust["server_keys"]
    assert notes.parse(trust["checkpoint"].encode()).is_signed_by(PublicKey(bytes.fromhex(key)))


def test_the_fingerprints_of_an_export_can_be_read_out_later(folder, local_cli, tmp_path):
    folder.close()
    out = tmp_path / "trust.json"
    printed = local_cli.text("keys", "export", "--out", out)
    [key] = json.loads(out.read_bytes())["server_keys"]
    shown = local_cli.text("keys", "show")
    for content in (out.read_bytes(), bytes.fromhex(key)):
        assert fingerprint(sha256(content).digest()) in printed
        assert fingerprint(sha256(content).digest()) in shown
    assert local_cli.json("keys", "export", "--out", out) == json.loads(out.read_bytes())
    refusal = local_cli.refusal("keys", "export", "--out", folder.path / "server-key")
    assert "inside the data folder" in refusal


def test_the_verifier_follows_the_ledger_from_a_trust_file(folder, tmp_path):
    api, trust, later = admin(folder), tmp_path / "trust.json", tmp_path / "later.txt"
    trust.write_bytes(api.get("keys/export").content)
    size = notes.parse(json.loads(trust.read_bytes())["checkpoint"].encode()).size
    newest = checkpoints.publish(folder)
    later.write_bytes(api.get("checkpoint", params={"since": size}).content)
    command = [SEALTRACE.with_name("sealtrace-verify"), "extends", trust, later, "--trust", trust]
    result = json.loads(subprocess.check_output([*command, "--json"]))
    assert (result["old_size"], result["new_size"]) == (size, newest.size) == (size, size + 1)


def test_a_stranger_gets_the_proof_that_the_ledger_only_grew(folder):
    stranger = admin(folder)
    del stranger.headers["Authorization"]
    earlier = notes.parse(stranger.get("checkpoint").content)
    for _ in range(5):
        note(folder, "search")
    checkpoints.publish(folder)

    proof, _, text = stranger.get(f"checkpoint?since={earlier.size}").text.partition("\n\n")
    (old, *hashes), later = proof.split("\n"), notes.parse(text.encode())
    assert (old, later.size) == (f"old {earlier.size}", earlier.size + 5)
    path = list(map(b64decode, hashes))
    assert merkle.is_consistent(path, earlier.size, earlier.root, later.size, later.root)
    assert stranger.get(f"checkpoint?since={later.size}").text == f"old {later.size}\n\n{text}"
    note(folder, "not yet signed")
    assert stranger.get(f"checkpoint?since={later.size + 1}").status_code == 400
