"""Loads and queries four million trades as CSV and JSON Lines."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from datasets import Dataset
from verdicts import check_agreement, report
from weft_runs import Weft

ROWS = 4_000_000
TABLE = (
    "CREATE TABLE t (TradeDate DATE, SecurityID STRING, TradeTime TIME, TradePrice DOUBLE,"
    " TradeQty INT, OfferApplSeqNum LONG);"
)
SUMMARY = (
    "SELECT SecurityID, count(*), sum(TradePrice * TradeQty), max(TradeDate) FROM {} GROUP BY 1;"
)
FILES = {
    "one.csv": "",
    "folder": "(FORMAT csv, FILE_SIZE_BYTES '16MB')",
    "quoted.csv": "(FORCE_QUOTE *)",
    "one.jsonl": "(FORMAT json)",
    "one.csv.zst": "",
}


def time_duckdb(scratch: Path, threads: int, setup: str, statement: str) -> float:
    with (
        TemporaryDirectory(dir=scratch) as folder,
        duckdb.connect(f"{folder}/peer", config={"threads": threads}) as peer,
    ):
        peer.execute(setup)
        began = time.perf_counter()
        peer.execute(statement).fetchall()
        return time.perf_counter() - began


def time_weft(program: Path, scratch: Path, setup: str, statement: str) -> float:
    with TemporaryDirectory(dir=scratch) as folder:
        return Weft(program, Path(folder)).times(setup + statement)[-1]


def compare_text(data: Dataset) -> None:
    """Both engines load into a new database on disk."""
    program, threads = data.settings.program, data.settings.threads
    repeats = range(data.settings.repeats)
    with TemporaryDirectory(dir=data.settings.cache) as folder:
        scratch = Path(folder)
        weft = Weft(program, scratch / "data")
        peer = duckdb.connect(config={"threads": threads})
        peer.execute(TABLE)
        peer.execute(
            "INSERT INTO t BY NAME FROM read_parquet(?) LIMIT ?",
            [f"{data.folder}/trades/**/*.parquet", ROWS],
        )
        expected = peer.execute(SUMMARY.format("t")).fetchall()
        for name, options in FILES.items():
            path = str(scratch / name).replace("'", "''")
            peer.execute(f"COPY t TO '{path}' {options}")
            source = f"'{path}/*.csv'" if name == "folder" else f"'{path}'"
            load, query = f"COPY t FROM {source};", SUMMARY.format(source)
            check_agreement(name, weft.rows(query), expected)
            loaded = weft.rows(f"{TABLE} {load} {SUMMARY.format('t')} DROP TABLE t;")
            check_agreement(name, loaded, expected)
            for job, statement in (("COPY", load), ("FROM", query)):
                ours = min(time_weft(program, scratch, TABLE, statement) for _ in repeats)
                theirs = min(time_duckdb(scratch, threads, TABLE, statement) for _ in repeats)
                report(f"{job} {name}", ours, {"DuckDB": theirs}, 1)
