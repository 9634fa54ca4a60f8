"""How quickly readings are routed, recorded, verified and replayed. No model is run.

python benchmarks/routing.py [--items 20000] [--database URL]
"""

import argparse
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from harness import verdict

from aboveboard.cli.output import print_table
from aboveboard.ledger import Ledger
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.items import Item
from aboveboard.reader.pack import load_pack
from aboveboard.reader.reader import Reader, Reading
from aboveboard.workflows.reading.monitor import monitor_readers
from aboveboard.workflows.reading.record import record_readings
from aboveboard.workflows.reading.routing import route
from aboveboard.workflows.replay import replay

ASKED = 2000


def invented(pack, count):
    """Texts of 125 words, with random answers to every question."""
    random = np.random.default_rng(0)
    tables = [random.dirichlet([0.3] * len(question.keys), count).tolist() for question in pack.questions]
    items = [Item(str(at), {"subject": f"Firm {at}", "text": f"{at} " + "words " * 124}) for at in range(count)]
    answers = (
        {
            question.id: dict(zip(question.keys, row, strict=True))
            for question, row in zip(pack.questions, rows, strict=True)
        }
        for rows in zip(*tables, strict=True)
    )
    return items, [Reading(item.id, own) for item, own in zip(items, answers, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--database", help="an empty PostgreSQL database")
    given, pack, rows = parser.parse_args(), load_pack("adverse_media"), []
    reader = Reader(ReaderCard(name="none", kind="decoder"), SimpleNamespace(description={"device": "cpu"}))
    items, readings = invented(pack, given.items)

    def measure(name, count, work, asked=None):
        started, cpu = time.perf_counter(), time.process_time()
        work()
        rate, by_cpu = count / (time.perf_counter() - started), count / (time.process_time() - cpu)
        rows.append(
            [name, f"{rate:,.0f}/s", f"{by_cpu:,.0f}/s", f"{asked:,}/s: {verdict(rate >= asked)}" if asked else ""]
        )

    with tempfile.TemporaryDirectory() as scratch, Ledger.create(Path(scratch, "home"), given.database) as ledger:
        me, few = ledger.people.authenticate(), given.items // 10

        def record(first, end, size):
            for start in range(first, end, size):
                chunk = slice(start, min(start + size, end))
                routed = route(reader, pack, readings[chunk])
                record_readings(ledger, me, reader, pack, items[chunk], readings[chunk], routed)

        measure("route and record, 2,048 to a commit", given.items - few, lambda: record(few, given.items, 2048), ASKED)
        measure("the same, 32 to a commit", few, lambda: record(0, few, 32))
        measure("again, recording nothing", given.items, lambda: record(0, given.items, 2048))
        measure("verify", given.items, ledger.verify)
        measure("replay", given.items, lambda: replay(ledger))
        measure("monitor", given.items, lambda: monitor_readers(ledger))
        assert ledger.verify().cases == replay(ledger).same == given.items
    print_table([f"Items with {len(pack.questions)} questions", "Elapsed", "By CPU time", "Target"], rows)


if __name__ == "__main__":
    main()
