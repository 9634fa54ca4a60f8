"""Crashes, full disks and rival writers: nothing acknowledged is lost, nothing is doubled, and the log verifies."""

import contextlib
import itertools
import multiprocessing
import os
import random
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ledgers
import postgres
import pytest
import sqlalchemy as sa
from ledgers import decision

from aboveboard.ledger import ConflictError, Ledger, StorageError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


class Writers:
    """Forked processes that each note, in one file, what the ledger has acknowledged."""

    def __init__(self, office):
        office.ledger.close()  # a connection must not cross a fork
        self.office, self.file = office, office.ledger.home.with_name("acknowledged")
        self.file.touch()

    def start(self, work, *arguments):
        process = FORK.Process(target=self._run, args=(work, *arguments))
        process.start()
        return process

    def _run(self, work, *arguments):
        with Ledger(self.office.ledger.home) as ledger, self.file.open("ab", buffering=0) as file:
            for line in work(self.office._replace(ledger=ledger), *arguments):
                file.write(f"{line}\n".encode())

    def check(self):
        """Returns what was acknowledged, after finding all of it in the ledger."""
        lines = [line.split() for line in self.file.read_text().splitlines()]
        with Ledger(self.office.ledger.home) as ledger:
            assert ledger.verify().faults == []
            cases = {case.entry: case for case in ledger.cases.select()}
            ids = {file.case.entry: file.id for file in ledger.cases.decisions()}
        assert len(set(ids.values())) == len(ids)
        for what, number in lines:
            case = cases[int(number)]
            if what.startswith("APP"):
                assert case.erased or ids[case.entry] == what
            else:
                assert case.erased if what == "erased" else case.state == "signed"
        return lines


def working(office, start, ready=None):
    """Decides, signs and erases without end. Batches overlap, so each also repeats what a crash may have cut short."""
    chance = random.Random(start)
    if ready:
        os.write(ready, b"!")
    for at in itertools.count(start):
        batch = [decision(number, protected=b"group") for number in range(at, at + chance.choice([1, 1, 3, 40]))]
        cases = [receipt.case for receipt in office.ledger.cases.decide(office.me, office.release, batch)]
        yield from (f"{made.id} {case.entry}" for made, case in zip(batch, cases, strict=True) if case)
        if cases[0] and cases[0].state == "draft":
            yield f"signed {office.ledger.cases.sign(office.me, [cases[0].entry])[0].entry}"
        if cases[0] and chance.random() < 0.15:
            for actor in (office.me, office.second):
                yield from (
                    f"erased {number}" for number in office.ledger.privacy.erase(actor, [cases[0].entry]).erased
                )


@pytest.fixture
def writers(tmp_path, database):
    office = ledgers.office(tmp_path / "home", database)
    office.ledger.privacy.set_retention(office.me, {"consumer": 0}, "No duty to keep")
    return Writers(office)


@pytest.mark.parametrize("kills", [5, pytest.param(200, marks=pytest.mark.slow)])
def test_kill_9_at_random_moments(writers, kills):
    chance = random.Random(kills)
    for turn in range(kills):
        waiting, ready = os.pipe()
        process = writers.start(working, turn * 10, ready)
        os.close(ready)
        os.read(waiting, 1)
        os.close(waiting)
        time.sleep(chance.uniform(0, 0.15))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        if turn % 20 == 0:
            writers.check()
    process = writers.start(lambda office: itertools.islice(working(office, kills * 10), 5))
    process.join()
    assert process.exitcode == 0 and len(writers.check()) >= 5


def racing(office, seed, count):
    for number in random.Random(seed).sample(range(count), count):
        (entry,) = office.decide(decision(number))
        yield f"APP-{number} {entry}"
        with contextlib.suppress(ConflictError):
            yield f"signed {office.ledger.cases.sign(office.second if seed % 2 else office.me, [entry])[0].entry}"


@pytest.mark.parametrize("count", [8, pytest.param(150, marks=pytest.mark.slow)])
def test_eight_writers_decide_and_sign_the_same_applications(writers, count):
    processes = [writers.start(racing, seed, count) for seed in range(8)]
    while any(process.is_alive() for process in processes):
        with Ledger(writers.office.ledger.home) as ledger:
            assert ledger.verify().faults == []
        time.sleep(0.2)
    assert [process.exitcode for process in processes] == [0] * 8
    lines = writers.check()
    assert sum(what == "signed" for what, _ in lines) == len({number for _, number in lines}) == count


def test_threads_share_one_ledger(either):
    with ThreadPoolExecutor(8) as pool:
        lines = [line for lines in pool.map(lambda seed: list(racing(either, seed, 6)), range(8)) for line in lines]
    assert sum(line.startswith("signed") for line in lines) == either.ledger.verify().cases == 6
    assert either.ledger.verify().ok


def test_eight_processes_make_one_home(tmp_path, database):
    def make():
        with Ledger.create(tmp_path / "home", database) as ledger:
            ledger.note(ledger.people.authenticate(), {})

    processes = [FORK.Process(target=make) for _ in range(8)]
    for step in ("start", "join"):
        for process in processes:
            getattr(process, step)()
    with Ledger(tmp_path / "home") as ledger:
        assert (ledger.verify().ok, ledger.checkpoint().size) == (True, 9)


def until_full(office, start, most_bytes):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    with contextlib.suppress(StorageError):
        for number in itertools.count(start):
            yield f"APP-{number} {office.decide(decision(number, result=bytes(3000)))[0]}"


@pytest.mark.parametrize("limits", [1, pytest.param(6, marks=pytest.mark.slow)])
def test_no_room_in_the_home(writers, limits):
    """On SQLite the log fills first. With the log on PostgreSQL it is the key store."""
    for turn in range(limits):
        process = writers.start(until_full, turn * 10_000, 200_000 + turn * 77_777)
        process.join()
        assert process.exitcode == 0
        assert writers.check()
    assert writers.office.decide(decision(-1)) and writers.office.ledger.verify().ok
    writers.office.ledger.close()


def test_a_postgres_server_that_runs_out_of_room_at_commit(tmp_path):
    """The server's own `disk_full`, raised at the last moment, when the keys have been written already."""
    office = ledgers.office(tmp_path / "home", postgres.fresh_database())
    with office.ledger as ledger:
        office.decide(decision(1))
        with ledger.store.log.writing() as connection:
            connection.execute(
                sa.text("CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
            )
            trigger = "TRIGGER no_room AFTER INSERT ON entries INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()"
            connection.execute(sa.text(f"CREATE CONSTRAINT {trigger}"))
        with pytest.raises(StorageError, match="disk_full"):
            office.decide(*map(decision, range(50)))
        assert (ledger.verify().ok, ledger.verify().cases) == (True, 1)
        with ledger.store.log.writing() as connection:
            connection.execute(sa.text("DROP TRIGGER no_room ON entries"))
        ledger.note(office.me, {})
        office.decide(*map(decision, range(30)))
        assert (ledger.verify().ok, ledger.verify().cases) == (True, 30)


@pytest.mark.slow
def test_a_postgres_server_whose_files_cannot_grow(tmp_path):
    """The limit is on the one server process that serves this writer. Failing to write its log restarts the server."""
    writers = Writers(ledgers.office(tmp_path / "home", postgres.fresh_database()))

    def until_refused(office):
        yield from itertools.islice(working(office, 0), 100)
        with office.ledger.store.log.reading() as connection:
            server_process = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        owner = Path(f"/proc/{server_process}").stat()

        def limit():
            os.setgid(owner.st_gid)
            os.setuid(owner.st_uid)
            resource.prlimit(server_process, resource.RLIMIT_FSIZE, (100_000, 100_000))

        (limiting := FORK.Process(target=limit)).start()
        limiting.join()
        with pytest.raises(StorageError):
            for number in range(1000, 1200):
                yield f"APP-{number} {office.decide(decision(number, result=bytes(3000)))[0]}"

    (process := writers.start(until_refused)).join()
    assert process.exitcode == 0
    for _ in range(300):
        time.sleep(0.2)
        with contextlib.suppress(StorageError), Ledger(tmp_path / "home") as ledger:
            writers.office._replace(ledger=ledger).decide(decision(-1))
            break
    assert len(writers.check()) >= 100
