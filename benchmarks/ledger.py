"""How quickly the ledger records and verifies decisions.

python benchmarks/ledger.py [--entries 1000000] [--database URL]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aboveboard.cli.output import print_table
from aboveboard.ledger import Decision, Description, Ledger, new_key

BATCH = 20_000
SINGLES = 5000
VERIFY = """
import json, re, sys, time
from pathlib import Path
from aboveboard.ledger import Ledger
ledger = Ledger(sys.argv[1])
if ledger.checkpoint().size < 50_000:
    ledger.verify()  # or compiling the queries would be most of the time
started, cpu = time.perf_counter(), time.process_time()
result = ledger.verify()
assert result.ok, result.faults[:3]
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
print(json.dumps([result.entries, time.perf_counter() - started, time.process_time() - cpu, peak]))
"""


def decisions(start: int, count: int) -> list[Decision]:
    """About 800 bytes each, as for a scorecard of a dozen inputs."""
    application, result = os.urandom(400), os.urandom(400)
    outcomes = ("approve", "decline", "refer")
    return [
        Decision(f"A-{at}", 1, application, result, outcomes[at % 3], at % 3 == 0, [f"P-{at}"], "12000")
        for at in range(start, start + count)
    ]


def verified(home: Path, what: str) -> list[str]:
    """In a process of its own, so that its peak memory is that of verifying alone."""
    output = subprocess.run([sys.executable, "-c", VERIFY, home], check=True, stdout=subprocess.PIPE).stdout
    entries, wall, cpu, peak = json.loads(output)
    name = f"verify {entries:,} entries, {what} (peak {peak:.0f} MB)"
    return [name, f"{entries / wall:,.0f}/s", f"{entries / cpu:,.0f}/s", "100,000/s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--database", help="an empty PostgreSQL database")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Ledger.create(Path(scratch, "home"), arguments.database) as ledger:
        me, key = ledger.people.authenticate(), new_key()
        ledger.people.add(me, "reviewer", ["validator", "approver"], key=key)
        description = Description(kind="release", name="loans", product="loan", fairness="tested")
        release = ledger.inventory.register(me, description, {}).hash
        ledger.inventory.validate(ledger.people.authenticate(key), release)
        ledger.inventory.approve(ledger.people.authenticate(key), release)

        def timed(batch: list[Decision]) -> tuple[float, float]:
            started, cpu = time.perf_counter(), time.process_time()
            ledger.cases.decide(me, release, batch)
            return time.perf_counter() - started, time.process_time() - cpu

        singles = zip(*(timed([one]) for one in decisions(-SINGLES, SINGLES)), strict=True)
        rows = [["one durable decision, median", *(f"{statistics.median(s) * 1e3:.1f} ms" for s in singles), "10 ms"]]
        rows.append(verified(ledger.home, "each its own commit"))
        first = zip(*(timed(decisions(start, BATCH)) for start in range(0, 100_000, BATCH)), strict=True)
        rows.append(["record 100,000 decisions", *(f"{100_000 / sum(s):,.0f}/s" for s in first), "25,000/s"])
        rows.append(verified(ledger.home, "decisions"))
        for start in range(100_000, arguments.entries * 3 // 4, BATCH):
            timed(decisions(start, BATCH))
        while ledger.checkpoint().size < arguments.entries:
            drafts = ledger.cases.queue(outcome="decline", limit=BATCH)
            if not ledger.cases.sign(me, [case.entry for case in drafts]):
                break
        rows.append(verified(ledger.home, "a quarter of them signatures"))
    print_table(["", "Elapsed", "By CPU time of all threads", "Target"], rows)


if __name__ == "__main__":
    main()
