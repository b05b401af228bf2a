"""Sealtrace's server and command line. These modules are private and may change in any release.

Each feature is one package with the same file names. `sealtrace.auth` is a small example.

schemas.py     Results, as `typing_extensions.TypedDict`: the same value comes back from a service
               and from the API, and FastAPI documents it.
repository.py  Tables and queries (SQLAlchemy Core). Functions take a `Connection`. The tables are
               made by the feature's own file in `database/migrations/versions/`.
service.py     The work, written once. Functions take a `DataFolder`, open `folder.transaction()`,
               report to `folder.progress`, and raise the errors of `sealtrace.errors`. The server
               calls them from many threads at once.
endpoints.py   A FastAPI `router` of plain `def` routes, listed in `api/routers.py`. A function's
               name is its operation id. `auth/guard.py` refuses callers without credentials.
commands.py    `Command` classes, listed in `cli/registry.py`.

What a server does on a timer is listed in `server/jobs.py`.

Start-up time matters, so a package's `__init__.py` imports nothing, only `endpoints.py` imports
FastAPI, and a command imports its service inside `run_here`.

Logged text is hostile: pass it through `sealtrace.text.display` before a person sees it.
"""

__version__ = "0.1.0"
