from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.auth.tokens.schemas import (
    DEFAULT_DAYS,
    ApiToken,
    ApiTokenList,
    ApiTokenRequest,
    NewApiToken,
)
from sealtrace.clock import seconds
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import path_segment
from sealtrace.folder import DataFolder
from sealtrace.roles import OWNER, ROLES

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class CreateToken(Command[NewApiToken]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="what it is for, such as prometheus")
        parser.add_argument("--role", choices=ROLES, help="(default: that of its person)")
        parser.add_argument("--user", metavar="NAME", help="whose it is (default: yours)")
        parser.add_argument(
            "--expires",
            metavar="DURATION",
            type=seconds,
            default=f"{DEFAULT_DAYS}d",
            help="how long it works, such as 12h or 365d (default: %(default)s)",
        )

    @property
    def request(self) -> ApiTokenRequest:
        request: ApiTokenRequest = {"name": self.args.name, "expires_in_seconds": self.args.expires}
        if self.args.role:
            request["role"] = self.args.role
        if self.args.user is not None:
            request["user"] = self.args.user
        return request

    def run_here(self, folder: DataFolder) -> NewApiToken:
        from sealtrace.auth.tokens.service import create_token

        return create_token(folder, OWNER, self.request)

    def run_remote(self, client: Client) -> NewApiToken:
        return cast(NewApiToken, client.post("tokens", json=self.request))

    def show(self, result: NewApiToken) -> None:
        output.print_line(result["token"])
        output.warn(
            f"Token {result['id']} acts for {result['user']} as an {result['role']} until "
            f"{result['expires_at']}. It is not shown again."
        )


class ListTokens(Command[ApiTokenList]):
    def run_here(self, folder: DataFolder) -> ApiTokenList:
        from sealtrace.auth.tokens.service import list_tokens

        return list_tokens(folder, OWNER)

    def run_remote(self, client: Client) -> ApiTokenList:
        return cast(ApiTokenList, client.get("tokens"))

    def show(self, result: ApiTokenList) -> None:
        if not result["tokens"]:
            return output.print_line("There is no API token; `sealtrace tokens create` makes one.")
        rows = [
            (
                token["id"],
                token["name"],
                token["user"],
                token["role"],
                token["status"],
                token["expires_at"],
                token["used_at"] or "never",
            )
            for token in result["tokens"]
        ]
        headings = ("Id", "Name", "User", "Role", "Status", "Expires", "Last used")
        return output.print_table(headings, rows)


class RevokeToken(Command[ApiToken]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", help="from `sealtrace tokens list`")

    def run_here(self, folder: DataFolder) -> ApiToken:
        from sealtrace.auth.tokens.service import revoke_token

        return revoke_token(folder, OWNER, self.args.id)

    def run_remote(self, client: Client) -> ApiToken:
        return cast(ApiToken, client.post(f"tokens/{path_segment(self.args.id)}/revoke"))

    def show(self, result: ApiToken) -> None:
        output.print_line(f"The token '{result['name']}' of {result['user']} is revoked.")
