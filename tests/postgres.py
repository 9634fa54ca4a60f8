"""A throw-away PostgreSQL server, one for each test process, reached only through a socket in its own folder."""

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import needs

_numbers = itertools.count(1)


def fresh_database():
    """The URL of a new, empty database. For SQLAlchemy, put `postgresql+psycopg` as its scheme."""
    psycopg, name = needs.module("psycopg"), f"test_{next(_numbers)}"
    with psycopg.connect(_url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return _url(name)


def _url(database):
    return f"postgresql://postgres@/{database}?host={_server()}"


@functools.cache
def _server():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    control = installed[-1] if installed else needs.program("pg_ctl")
    folder = Path(tempfile.mkdtemp(prefix="postgres-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # PostgreSQL will not run as root.
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(*arguments):
        subprocess.run(
            [control, "--silent", "--pgdata", folder / "data", *arguments], user=user, cwd=folder, check=True
        )

    run("initdb", "-o", "--username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync")
    run("start", "--wait", "--log", folder / "log", "-o", f"-k {folder} -c listen_addresses='' -c fsync=off")
    atexit.register(run, "stop", "--mode=immediate")
    return folder
