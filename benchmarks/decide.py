"""How fast applications are read, scored, judged, encrypted and durably recorded."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import timed, verdict

import aboveboard

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import lenders

SINGLES = 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        lender = lenders.lender(Path(scratch))
        file, output = lender.folder / "applications.csv", lender.folder / "decisions.csv"
        lenders.applications(rows).write_csv(file)
        command = [
            sys.executable,
            "-m",
            "aboveboard",
            "decide",
            lender.policy,
            file,
            "-o",
            output,
            "--home",
            lender.home,
        ]
        first, again = (timed(lambda: subprocess.run(command, check=True, capture_output=True))[0] for _ in range(2))
        with aboveboard.open_desk(lender.policy, lender.home) as desk:
            singles = lenders.applications(SINGLES, first=rows).rows(named=True)
            times = [1000 * timed(lambda one=one: desk.decide_one(one))[0] for one in singles]
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    speed = rows / first
    print(f"decide, the whole command      {speed:9,.0f} a second  target 10,000  {verdict(speed >= 10_000)}")
    print(f"the same file again            {rows / again:9,.0f} a second")
    print(f"one durable decision, median   {median:9.2f} ms        target 10      {verdict(median < 10)}")
    print(f"the same, 95th percentile      {slow:9.2f} ms")


if __name__ == "__main__":
    main()
