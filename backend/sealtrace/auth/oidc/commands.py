from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.auth.oidc.schemas import (
    DEFAULT_GROUPS_CLAIM,
    DEFAULT_LABEL,
    DEFAULT_SCOPES,
    OidcRequest,
    OidcSetup,
)
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.secret import read_secret
from sealtrace.folder import DataFolder
from sealtrace.network.address import public_url
from sealtrace.roles import OWNER, ROLES

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ShowOidc(Command[OidcSetup]):
    def run_here(self, folder: DataFolder) -> OidcSetup:
        from sealtrace.auth.oidc.service import get_setup

        return get_setup(folder, public_url(folder))

    def run_remote(self, client: Client) -> OidcSetup:
        return cast(OidcSetup, client.get("oidc"))

    def show(self, result: OidcSetup) -> None:
        if provider := result["provider"]:
            secret = "with a secret" if provider["has_client_secret"] else "without a secret"
            output.print_line(f"Issuer: {provider['issuer']} ({provider['label']})")
            output.print_line(f"Client: {provider['client_id']}, {secret}")
            output.print_line(f"Scopes: {provider['scopes']}")
            output.print_line(f"Roles, by the claim '{provider['groups_claim']}':")
            for role in ROLES:
                output.print_line(f"  {role}: {', '.join(provider['groups'][role]) or 'nobody'}")
        else:
            output.print_line("No OIDC provider is set up; `sealtrace oidc set` does that.")
        output.print_line(f"Redirect URI, to register with the provider: {result['redirect_uri']}")


class SetOidc(ShowOidc):
    creates_folder = True
    request: OidcRequest

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--issuer", metavar="URL", required=True)
        parser.add_argument("--client-id", metavar="ID", required=True)
        parser.add_argument(
            "--ask-secret",
            action="store_true",
            help="read the client secret from the terminal or standard input",
        )
        for role in ROLES:
            parser.add_argument(
                f"--{role}-group",
                metavar="GROUP",
                action="append",
                default=[],
                help=f"its members are {role}s; may be repeated",
            )
        for flag, default, meaning in (
            ("--groups-claim", DEFAULT_GROUPS_CLAIM, "the claim that lists the groups"),
            ("--scopes", DEFAULT_SCOPES, "the scopes to ask for"),
            ("--label", DEFAULT_LABEL, "the provider's name on the sign-in page"),
        ):
            help_text = f"{meaning} (default: %(default)s)"
            parser.add_argument(flag, metavar="TEXT", default=default, help=help_text)

    def execute(self) -> int:
        args = self.args
        self.request = {
            "issuer": args.issuer,
            "client_id": args.client_id,
            "groups": {
                "admin": args.admin_group,
                "analyst": args.analyst_group,
                "auditor": args.auditor_group,
            },
            "groups_claim": args.groups_claim,
            "scopes": args.scopes,
            "label": args.label,
        }
        if args.ask_secret:
            self.request["client_secret"] = read_secret("Client secret")
        return super().execute()

    def run_here(self, folder: DataFolder) -> OidcSetup:
        from sealtrace.auth.oidc.service import set_provider

        return set_provider(folder, OWNER, self.request, public_url(folder))

    def run_remote(self, client: Client) -> OidcSetup:
        return cast(OidcSetup, client.put("oidc", json=self.request))


class RemoveOidc(ShowOidc):
    def run_here(self, folder: DataFolder) -> OidcSetup:
        from sealtrace.auth.oidc.service import remove_provider

        return remove_provider(folder, OWNER, public_url(folder))

    def run_remote(self, client: Client) -> OidcSetup:
        return cast(OidcSetup, client.delete("oidc"))
