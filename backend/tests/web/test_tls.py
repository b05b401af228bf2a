import os
from argparse import Namespace

import pytest

from backend.tests.support import Cli, environment, serving
from sealtrace.cli.main import build_parser
from sealtrace.errors import SealtraceError
from sealtrace.folder import DataFolder
from sealtrace.network.tls import own_tls, own_tls_pin, pin_of
from sealtrace.server.commands import wants_own_tls


def test_only_loopback_or_a_proxy_gets_plain_http() -> None:
    for address, behind_proxy, expected in [
        ("127.0.0.1", False, False),
        ("::1", False, False),
        ("0.0.0.0", False, True),
        ("::", False, True),
        ("192.0.2.1", False, True),
        ("0.0.0.0", True, False),
    ]:
        assert wants_own_tls(Namespace(tls=False, behind_proxy=behind_proxy), address) == expected


def test_the_certificate_lasts_while_it_fits_and_the_key_for_good(folder: DataFolder) -> None:
    first = own_tls(folder, ["logs.example"]).leaf_pem()
    assert own_tls(folder).leaf_pem() == first
    second = own_tls(folder, ["[2001:db8::1]"]).leaf_pem()
    assert second != first
    assert pin_of(first) == pin_of(second) == own_tls_pin(folder)


def test_the_command_line_manages_people_over_the_servers_own_tls(
    cli: Cli, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    def run(*words: str) -> str:
        args = build_parser(list(words)).parse_args(words)
        assert args.command_class(args).execute() == 0
        return capsys.readouterr().out.strip()

    monkeypatch.setattr(os, "environ", environment())
    with DataFolder(cli.data) as folder:
        pin, tls = own_tls_pin(folder), own_tls(folder)
    with serving(cli, "--tls") as server:
        here = ("--data", str(cli.data))
        assert f"{server.url}/set-password#" in run("users", "add", "ada", *here)
        token = run("tokens", "create", "laptop", "--user", "ada", *here)
        remote = ("--server", server.url, "--token", token)
        for trust in (f"--tls-pin={pin}", f"--tls-pin={tls.fingerprint()}"):
            assert run("search", "--count", *remote, trust) == "0"
        assert run("search", "--count", *remote, f"--tls-ca={tls.certificate}") == "0"
        for trust, words in [
            ([], "not trusted"),
            ([f"--tls-pin={'0' * 64}"], "pinned key"),
            ([f"--tls-ca={tls.key}"], "PEM certificate"),
            ([f"--tls-pin={pin}"], "needs the role admin"),
        ]:
            with pytest.raises(SealtraceError, match=words):
                run("users", "list", *remote, *trust)

        assert run("users", "role", "ada", "auditor", *here) == "ada: auditor, invited"
        assert "revoked" in run("tokens", "list", *here)
        assert "set-password#" in run("users", "reset", "ada", *here)
        run("users", "disable", "ada", *here)
        assert "disabled" in run("users", "list", *here)
        assert f"{server.url}/sign-in/oidc" in run("oidc", "show", *here)
