import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from backend.tests.support import Cli, Server
from sealtrace.api.routers import routers
from sealtrace.auth import repository
from sealtrace.database.tables import metadata
from sealtrace.errors import DiskFull, explain
from sealtrace.folder import DataFolder


def test_only_the_owner_can_open_it(cli: Cli) -> None:
    cli.data.mkdir(mode=0o755)
    cli.run("sign-in")
    assert cli.data.stat().st_mode & 0o777 == 0o700


def test_a_foreign_folder_is_refused_untouched(cli: Cli) -> None:
    cli.data.mkdir(mode=0o755)
    (cli.data / "notes.txt").touch()
    assert "not a Sealtrace data folder" in cli.refusal("sign-in")
    assert [path.name for path in cli.data.iterdir()] == ["notes.txt"]
    assert cli.data.stat().st_mode & 0o777 == 0o755


def test_a_file_is_refused(cli: Cli) -> None:
    cli.data.touch()
    assert "is not a folder" in cli.refusal("sign-in")


def test_a_question_does_not_make_a_folder(cli: Cli) -> None:
    assert "no data folder" in cli.refusal("search")
    assert not cli.data.exists()


def test_a_newer_format_is_refused(cli: Cli) -> None:
    DataFolder(cli.data).close()
    (cli.data / "sealtrace-format").write_text("2\n")
    assert "upgrade Sealtrace" in cli.refusal("sign-in")


def test_a_newer_database_is_refused(cli: Cli) -> None:
    with DataFolder(cli.data) as folder, folder.transaction() as connection:
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES ('future_1')")
        connection.exec_driver_sql("PRAGMA user_version = 1")
    assert "newer Sealtrace" in cli.refusal("sign-in")


def test_a_damaged_database_is_named(cli: Cli) -> None:
    DataFolder(cli.data).close()
    (cli.data / "sealtrace.db").write_bytes(b"junk" * 1000)
    assert "sealtrace.db is damaged" in cli.refusal("sign-in")


def test_a_second_process_is_refused(cli: Cli, folder: DataFolder) -> None:
    assert "locked by another" in cli.refusal("search")


def test_a_copy_of_a_served_folder_is_its_own(cli: Cli, server: Server, tmp_path: Path) -> None:
    copy = Cli(shutil.copytree(cli.data, tmp_path / "copy"))
    assert not copy.text("sign-in").startswith(server.url)


def test_a_failed_transaction_leaves_nothing(folder: DataFolder) -> None:
    with pytest.raises(KeyError), folder.transaction() as connection:
        repository.add(connection, "session", None, expires_at=1)
        raise KeyError
    with closing(sqlite3.connect(folder.path / "sealtrace.db")) as database:
        assert database.execute("SELECT * FROM credentials").fetchall() == []


def test_a_full_database_is_a_full_disk(folder: DataFolder) -> None:
    with pytest.raises(Exception, match="full") as raised, folder.transaction() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        connection.exec_driver_sql("INSERT INTO settings VALUES ('name', zeroblob(99999))")
    assert isinstance(explain(raised.value), DiskFull)


def test_migrations_make_the_tables_that_repositories_declare(folder: DataFolder) -> None:
    routers()  # imports every feature
    with folder.reading() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
    # Queries need neither indexes nor foreign keys, so a repository may leave them out.
    assert [found for found in differences if found[0] not in ("remove_index", "remove_fk")] == []
