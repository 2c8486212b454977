"""DuckDB, given its best case: tables in memory, sorted, symbols as codes."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import duckdb

SORT_KEYS = {
    "orders": ["TradeDate", "SecurityID", "TradeTime"],
    "trades": ["TradeDate", "SecurityID", "TradeTime"],
    "quotes": ["TradeDate", "SecurityID", "QuoteTime"],
    "clicks": ["ClickDate", "UserID", "ClickTime"],
}
MARKET_TABLES = ("orders", "trades", "quotes")
MOST_FETCHED_ROWS = 200
MOST_COMPARED_ROWS = 1_000_000
# A slow query is run twice, and more often only within this time.
PATIENCE_SECONDS = 4

Rows = list[tuple[object, ...]]


@dataclass(frozen=True)
class Timed:
    seconds: float
    rows: Rows
    digested: bool = False


def digest_of(csv: bytes) -> Rows:
    """Stands for rows that are too many to compare in Python. Their order counts."""
    return [(hashlib.sha256(csv).hexdigest(),)]


def best_of(repeats: int, job: Callable[[], object]) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def load_duckdb(
    connection: duckdb.DuckDBPyConnection, data: Path, tables: tuple[str, ...], enum: bool
) -> None:
    files = {name: str(data / name / "*" / "*.parquet") for name in tables}
    if enum:
        connection.execute(
            "CREATE TABLE tickers AS SELECT DISTINCT SecurityID FROM read_parquet(?,"
            " union_by_name = true)",
            [list(files.values())],
        )
        connection.execute("CREATE TYPE ticker AS ENUM (SELECT * FROM tickers ORDER BY 1)")
    for name, pattern in files.items():
        columns = "* REPLACE (SecurityID::ticker AS SecurityID)" if enum else "*"
        connection.execute(
            f"CREATE TABLE {name} AS SELECT {columns} FROM read_parquet(?)"
            f" ORDER BY {', '.join(SORT_KEYS[name])}",
            [pattern],
        )


def time_duckdb_load(data: Path, scratch: Path, threads: int) -> float:
    def load() -> None:
        with duckdb.connect(scratch / "load.duckdb", config={"threads": threads}) as connection:
            load_duckdb(connection, data, tuple(SORT_KEYS), enum=False)

    return best_of(1, load)


class DuckDb:
    def __init__(self, threads: int) -> None:
        self.connection = duckdb.connect(config={"threads": threads})
        self.connection.execute("SET enable_progress_bar = false")

    def load(self, data: Path) -> None:
        load_duckdb(self.connection, data, MARKET_TABLES, enum=True)
        load_duckdb(self.connection, data, ("clicks",), enum=False)

    def time(self, query: str, repeats: int) -> Timed:
        """Many rows go to a table, so that turning them into Python objects is not counted."""
        run = self.connection.execute
        store = f"CREATE OR REPLACE TEMP TABLE result AS {query}"
        first = best_of(1, lambda: run(store))
        rows = run(f"FROM result LIMIT {MOST_COMPARED_ROWS + 1}").fetchall()
        statement = query if len(rows) <= MOST_FETCHED_ROWS else store
        more = max(1, min(repeats - 1, int(PATIENCE_SECONDS / first)))
        seconds = min(first, best_of(more, lambda: run(statement).fetchall()))
        if len(rows) <= MOST_COMPARED_ROWS:
            return Timed(seconds, rows)
        with NamedTemporaryFile() as file:
            self.connection.table("result").write_csv(file.name, use_tmp_file=False)
            return Timed(seconds, digest_of(Path(file.name).read_bytes()), digested=True)
