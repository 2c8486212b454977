"""DuckDB and Polars, each given its best case: tables in memory, sorted, symbols as codes."""

import datetime as dt
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl

SORT_KEYS = {
    "orders": ["TradeDate", "SecurityID", "TradeTime"],
    "trades": ["TradeDate", "SecurityID", "TradeTime"],
    "quotes": ["TradeDate", "SecurityID", "QuoteTime"],
    "clicks": ["ClickDate", "UserID", "ClickTime"],
}
MARKET_TABLES = ("orders", "trades", "quotes")

Rows = list[tuple[object, ...]]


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
    def __init__(self, data: Path, threads: int) -> None:
        self.connection = duckdb.connect(config={"threads": threads})
        load_duckdb(self.connection, data, MARKET_TABLES, enum=True)
        load_duckdb(self.connection, data, ("clicks",), enum=False)

    def rows(self, query: str) -> Rows:
        return self.connection.execute(query).fetchall()

    def seconds(self, query: str, repeats: int) -> float:
        """The rows go to a table, so that turning them into Python objects is not counted."""
        statement = f"CREATE OR REPLACE TEMP TABLE result AS {query}"
        return best_of(repeats, lambda: self.connection.execute(statement))


def polars_cancel_ratio(data: Path, repeats: int) -> tuple[float, Rows]:
    def load(name: str) -> pl.LazyFrame:
        rows = pl.read_parquet(f"{data / name}/", hive_partitioning=True)
        coded = rows.with_columns(pl.col("SecurityID").cast(pl.Categorical))
        return coded.sort(SORT_KEYS[name]).rechunk().lazy()

    keys = ["TradeDate", "SecurityID"]
    in_hours = pl.col("TradeTime").is_between(dt.time(9, 30), dt.time(14, 57))
    cancels = (
        load("trades")
        .filter(in_hours, pl.col("TradePrice") == 0)
        .select(*keys, CancelTime="TradeTime", OrderNO="OfferApplSeqNum")
    )
    delay_ns = pl.col("CancelTime").to_physical() - pl.col("TradeTime").to_physical()
    quantity = pl.col("OrderQty").cast(pl.Int64)
    fast = pl.when(delay_ns.is_between(0, 499_999_999)).then(quantity).otherwise(0)
    job = (
        load("orders")
        .filter(in_hours)
        .join(cancels, on=[*keys, "OrderNO"], how="left")
        .with_columns(fast=fast, quantity=quantity)
        .group_by(keys)
        .agg(pl.col("fast").sum() / pl.col("quantity").sum())
    )
    seconds = min(
        best_of(repeats, lambda: job.collect(engine="in-memory")),
        best_of(repeats, lambda: job.collect(engine="streaming")),
    )
    return seconds, job.collect().rows()
