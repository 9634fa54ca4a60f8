"""The real engines in which exports are proved. Each takes a frame of applicants, and gives back a frame."""

import contextlib
import functools
import json
import os
import sqlite3
import subprocess
import sys

import needs
import polars as pl
import postgres
from polars.testing import assert_frame_equal

_TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Int64: "BIGINT",
    pl.String: "TEXT",
    pl.Decimal: "NUMERIC",
}


def assert_same(found, expected):
    """Exactly, but for the last digits of `pd`, which are the maths library's."""
    expected = expected.with_columns(pl.col(pl.Enum).cast(pl.String))
    found = found.cast(dict(expected.schema))
    assert_frame_equal(found.drop("pd"), expected.drop("pd"), check_exact=True)
    assert_frame_equal(found.select("pd"), expected.select("pd"), rel_tol=1e-12, abs_tol=1e-300)


def in_sqlite(query, frame):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(_definition(frame))
        connection.executemany(f"INSERT INTO applicants VALUES ({', '.join('?' * frame.width)})", frame.rows())
        return fetched(connection.execute(query))


def in_duckdb(query, frame):
    with needs.module("duckdb").connect(config={"threads": 1}) as connection:
        connection.register("applicants", frame.to_arrow())
        return fetched(connection.execute(query))


def in_postgres(query, frame):
    with needs.module("psycopg").connect(_database()) as connection:
        connection.execute(_definition(frame))
        with connection.cursor().copy("COPY applicants FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        found = fetched(connection.execute(query))
        connection.rollback()
        return found


def in_spark(query, frame):
    _spark().createDataFrame(frame.to_arrow()).createOrReplaceTempView("applicants")
    result = _spark().sql(query)
    return _frame(result.columns, result.collect())


def fetched(cursor):
    return _frame([column[0] for column in cursor.description], cursor.fetchall())


def _frame(names, rows):
    return pl.DataFrame([tuple(row) for row in rows], names, orient="row", infer_schema_length=None)


def _definition(frame):
    columns = (
        '"{}" {}'.format(name.replace('"', '""'), _TYPES[kind.base_type()]) for name, kind in frame.schema.items()
    )
    return f"CREATE TABLE applicants ({', '.join(columns)})"


_database = functools.cache(postgres.fresh_database)


@functools.cache
def _spark():
    needs.program("java")
    needs.module("pyspark")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = needs.module("pyspark.sql").SparkSession.builder.master("local[1]")
    return builder.config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1").getOrCreate()


_JPMML = """
import json, sys
from jpmml_evaluator import JavaError, make_evaluator

def scored(evaluator, applicant):
    try:
        return evaluator.evaluate(applicant)
    except JavaError as error:
        return {"error": str(error)}

def run(path, applicants):
    evaluator = make_evaluator(path, backend="jpype").verify()
    return [scored(evaluator, applicant) for applicant in applicants]

print(json.dumps([run(*job) for job in json.load(sys.stdin)]))
"""


def in_jpmml(jobs):
    """For each (file, applicants), a record of outputs for each applicant. Java stays out of this process."""
    needs.program("java")
    needs.module("jpmml_evaluator")
    work = json.dumps([(str(path), applicants) for path, applicants in jobs])
    ran = subprocess.run([sys.executable, "-c", _JPMML], input=work, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout.splitlines()[-1])


def recalculated(paths, folder):
    """Copies of workbooks that hold no results, as LibreOffice works them out."""
    command = [needs.program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run([*command, "--convert-to", "xlsx", "--outdir", folder, *paths], check=True, capture_output=True)
    return [folder / path.name for path in paths]
