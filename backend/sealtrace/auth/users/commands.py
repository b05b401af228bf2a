from __future__ import annotations

from abc import abstractmethod
from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from sealtrace.auth.users.schemas import (
    Invitation,
    NewUser,
    PasswordReset,
    User,
    UserChange,
    UserList,
)
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.secret import read_secret
from sealtrace.console.target import path_segment
from sealtrace.folder import DataFolder
from sealtrace.network.address import is_loopback, public_url
from sealtrace.roles import OWNER, ROLES

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListUsers(Command[UserList]):
    def run_here(self, folder: DataFolder) -> UserList:
        from sealtrace.auth.users.service import list_users

        return list_users(folder)

    def run_remote(self, client: Client) -> UserList:
        return cast(UserList, client.get("users"))

    def show(self, result: UserList) -> None:
        if not result["users"]:
            return output.print_line("There is no account; `sealtrace users add` makes one.")
        rows = [
            (
                user["name"],
                user["role"] or "none",
                user["status"],
                user["issuer"] or "password",
                user["signed_in_at"] or "never",
            )
            for user in result["users"]
        ]
        return output.print_table(("Name", "Role", "Status", "Signs in by", "Last sign-in"), rows)


class _Inviting(Command[Invitation]):
    password: PasswordReset

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--ask-password",
            action="store_true",
            help="read the password from the terminal or standard input, and print no link",
        )

    def execute(self) -> int:
        # Asked first, so that the folder is not locked while someone types.
        asked = self.args.ask_password
        self.password = {"password": read_secret("Password", twice=True)} if asked else {}
        return super().execute()

    def show(self, result: Invitation) -> None:
        name, link = result["user"]["name"], result["link"]
        if link is None:
            return output.print_line(f"{name} can sign in with this password.")
        output.print_line(link["url"])
        output.warn(f"With this link {name} chooses a password, once, until {link['expires_at']}.")
        if is_loopback(urlsplit(link["url"]).hostname or ""):
            output.warn("It works only on this machine; for others, see the setting public_url.")
        return None


class AddUser(_Inviting):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _Inviting.add_arguments(parser)
        parser.add_argument(
            "--role", choices=ROLES, default="analyst", help="(default: %(default)s)"
        )

    @property
    def request(self) -> NewUser:
        return {"name": self.args.name, "role": self.args.role, **self.password}

    def run_here(self, folder: DataFolder) -> Invitation:
        from sealtrace.auth.users.service import add_user

        return add_user(folder, OWNER, self.request, public_url(folder))

    def run_remote(self, client: Client) -> Invitation:
        return cast(Invitation, client.post("users", json=self.request))


class ResetUser(_Inviting):
    def run_here(self, folder: DataFolder) -> Invitation:
        from sealtrace.auth.users.service import reset_password

        return reset_password(folder, OWNER, self.args.name, self.password, public_url(folder))

    def run_remote(self, client: Client) -> Invitation:
        path = f"users/{path_segment(self.args.name)}/reset"
        return cast(Invitation, client.post(path, json=self.password))


class _Changing(Command[User]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--force", action="store_true", help="even if it leaves no admin")

    @abstractmethod
    def change(self) -> UserChange: ...

    def run_here(self, folder: DataFolder) -> User:
        from sealtrace.auth.users.service import change_user

        return change_user(folder, self.args.name, self.change())

    def run_remote(self, client: Client) -> User:
        return cast(User, client.patch(f"users/{path_segment(self.args.name)}", json=self.change()))

    def show(self, result: User) -> None:
        output.print_line(f"{result['name']}: {result['role'] or 'no role'}, {result['status']}")


class SetRole(_Changing):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _Changing.add_arguments(parser)
        parser.add_argument("role", choices=ROLES)

    def change(self) -> UserChange:
        return {"role": self.args.role, "force": self.args.force}


class DisableUser(_Changing):
    def change(self) -> UserChange:
        return {"disabled": True, "force": self.args.force}


class EnableUser(_Changing):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def change(self) -> UserChange:
        return {"disabled": False}
