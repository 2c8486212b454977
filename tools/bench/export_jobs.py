"""COPY TO, against DuckDB writing the same rows from its tables in memory."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import Dataset
from peers import Timed, best_of
from verdicts import report

ONE_DAY = "WHERE TradeDate = '2026-01-02'"
# The name of each job, its query, its file and its options.
JOBS = (
    ("orders, Parquet", "FROM orders", "out.parquet", "FORMAT parquet"),
    ("quotes, Parquet", "FROM quotes", "out.parquet", "FORMAT parquet"),
    ("by day, Parquet", "FROM trades", "out", "FORMAT parquet, PARTITION_BY TradeDate, OVERWRITE"),
    ("a day, CSV", f"FROM trades {ONE_DAY}", "out.csv", "FORMAT csv"),
    ("a day, JSON", f"FROM trades {ONE_DAY}", "out.json", "FORMAT json"),
)


def fingerprint(data: Dataset, query: str, source: str) -> list[tuple[object, ...]]:
    """The rows of `source`, in the columns and types of `query`, whatever their order."""
    run = data.peer.connection.execute
    columns = ", ".join(f"{name}::{kind}" for name, kind, *_ in run(f"DESCRIBE {query}").fetchall())
    return run(f"SELECT count(*), sum(hash({columns})) FROM {source}").fetchall()


def time_duckdb(data: Dataset, statement: str) -> Timed:
    return Timed(
        best_of(data.settings.repeats, partial(data.peer.connection.execute, statement)), []
    )


def compare_exports(data: Dataset) -> bool:
    """Returns whether DuckDB read its own rows back from every file of Weft's."""
    print("\nCOPY TO")
    agreed = True
    for name, query, file, options in JOBS:
        with TemporaryDirectory(dir=data.settings.cache) as scratch:
            path = Path(scratch) / file
            statement = f"COPY ({query}) TO '{path}' ({options});"
            ours = min(data.weft().seconds("USE market;", statement, data.settings.repeats))
            files = f"'{path}/*/*.parquet'" if path.is_dir() else f"'{path}'"
            if fingerprint(data, query, files) != fingerprint(data, query, f"({query})"):
                print(f"{name:18}FAILED: DuckDB reads other rows from the file")
                agreed = False
            theirs = data.kept(f"DuckDB export {name}", partial(time_duckdb, data, statement))
            report(name, ours, {"DuckDB": theirs.seconds}, 1)
    return agreed
