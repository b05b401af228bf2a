"""A server in this process, and the browsers and scripts that call it."""

from typing import Any

from fastapi.testclient import TestClient

from sealtrace.api.app import create_app
from sealtrace.auth.service import cli_token
from sealtrace.folder import DataFolder
from sealtrace.ledger import repository as ledger

PASSWORD = "correct horse battery"
ORIGIN = "https://sealtrace.test"


class Site:
    def __init__(self, folder: DataFolder, **options: bool) -> None:
        self.folder = folder
        self.app = create_app(folder, **options)
        self.owner = self.script(cli_token(folder))

    def browser(self, address: str = "192.0.2.1", origin: str = ORIGIN) -> TestClient:
        return TestClient(self.app, f"{origin}/api/v1/", client=(address, 1))

    def script(self, token: str) -> TestClient:
        client = self.browser()
        client.headers["Authorization"] = f"Bearer {token}"
        return client

    def add(self, name: str, role: str) -> TestClient:
        """A new account, and a browser that is signed in to it."""
        new = {"name": name, "role": role, "password": PASSWORD}
        self.owner.post("users", json=new).raise_for_status()
        browser = self.browser()
        sign_in(browser, name).raise_for_status()
        return browser

    def token_of(self, client: TestClient, **request: object) -> TestClient:
        made = client.post("tokens", json={"name": "script", **request}).raise_for_status()
        return self.script(made.json()["token"])

    def entries(self, kind: str) -> list[dict[str, Any]]:
        with self.folder.reading() as connection:
            found = ledger.of_kind(connection, kind, None)
            return [{"actor": entry.actor, **entry.details} for _, entry in found]

    def stored_bytes(self) -> bytes:
        return b"".join(path.read_bytes() for path in self.folder.path.glob("sealtrace.db*"))


def sign_in(browser: TestClient, name: str, password: str = PASSWORD, **options: Any) -> Any:
    return browser.post("auth/sign-in", json={"name": name, "password": password}, **options)


def role_of(client: TestClient) -> str | None:
    user = client.get("auth/session").json()["user"]
    return user["role"] if user else None
