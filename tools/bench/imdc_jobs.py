"""What an IMDC saves, and k-means through imr."""

import math
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from weft_runs import Weft

POINTS = 10_000_000
DIMENSIONS = [f"x{d}" for d in range(8)]
CENTRES = 16
ROUNDS = 20


NEW_DAY = "".join(
    f"INSERT INTO {table} SELECT TradeDate + 10000, {rest} FROM {table}"
    " WHERE TradeDate = '2026-01-02';"
    for table, rest in (
        ("orders", "SecurityID, TradeTime, OrderNO, OrderQty"),
        ("trades", "SecurityID, TradeTime, TradePrice, TradeQty, OfferApplSeqNum"),
    )
)


@contextmanager
def copy_of(weft: Weft) -> Iterator[Weft]:
    """A data folder to append to. Segments never change, so it shares their files."""
    with TemporaryDirectory(dir=weft.data.parent) as folder:
        shutil.copytree(
            weft.data, folder, ignore=shutil.ignore_patterns("segments"), dirs_exist_ok=True
        )
        shutil.copytree(weft.data / "segments", Path(folder) / "segments", copy_function=os.link)
        yield Weft(weft.program, Path(folder))


def measure_imdcs(weft: Weft, setup: str, job: str, repeats: int) -> None:
    create = f"CREATE IMDC kept AS {job}"
    persistent = f"CREATE PERSISTENT IMDC kept AS {job}"
    read = "SELECT * FROM kept;"
    if weft.rows(setup + create + read) != weft.rows(setup + job):
        sys.exit("an IMDC gives other rows than its query")
    full = min(weft.seconds(setup, job, repeats))
    hit = min(weft.seconds(setup + create, read, 4 * repeats))
    print(
        f"\nIMDC of cancel_ratio\n  a hit: {hit:.4f} s, {full / hit:.0f}x faster (must reach 50x)"
    )

    same_process, new_process = [], []
    for _ in range(repeats):
        with copy_of(weft) as copy:
            [fill] = copy.seconds(setup, persistent, 1)
            refreshed = create.replace("kept", "held") + NEW_DAY
            same_process.append(copy.seconds(setup + refreshed, "FROM held;", 1, then=job))
            new_process.append([*copy.seconds(setup, persistent, 1), fill])
            if copy.rows(setup + persistent + read) != copy.rows(setup + job):
                sys.exit("a persistent IMDC gives other rows than its query")
    for where, times in (("the same", same_process), ("a new", new_process)):
        refresh, whole = map(min, zip(*times, strict=True))
        print(
            f"  a new day, in {where} process: {refresh:.3f} s,"
            f" {refresh / whole:.0%} of {whole:.3f} s (at most 20%)"
        )


def duckdb_round(peer: duckdb.DuckDBPyConnection, centres: list[list[float]]) -> list[list[float]]:
    """With the centres written in as constants, so that DuckDB needs no join."""
    distances = ", ".join(
        " + ".join(
            f"({x} - {at:.17e}) * ({x} - {at:.17e})"
            for x, at in zip(DIMENSIONS, centre, strict=True)
        )
        + f" AS d{number}"
        for number, centre in enumerate(centres)
    )
    least = f"least({', '.join(f'd{number}' for number in range(CENTRES))})"
    nearest = " ".join(f"WHEN d{number} THEN {number}" for number in range(CENTRES))
    means = ", ".join(f"avg({x})" for x in DIMENSIONS)
    moved = {
        row[0]: list(row[1:])
        for row in peer.execute(
            f"SELECT CASE m {nearest} END, {means}"
            f" FROM (SELECT *, {least} AS m FROM (SELECT *, {distances} FROM points)) GROUP BY 1"
        ).fetchall()
    }
    return [moved.get(number, centre) for number, centre in enumerate(centres)]


def time_kmeans(weft: Weft, scratch: Path, threads: int) -> tuple[float, float]:
    """Weft's seconds and DuckDB's, from the same first centres to the same last ones."""
    peer = duckdb.connect(config={"threads": threads})
    columns = ", ".join(
        f"hash(range, {d}) % 1000003 / 1e3 AS {x}" for d, x in enumerate(DIMENSIONS)
    )
    peer.execute(f"CREATE TABLE points AS SELECT {columns} FROM range({POINTS})")
    peer.table("points").write_parquet(str(scratch / "points.parquet"))
    load = (
        f"CREATE TABLE points ({', '.join(f'{x} DOUBLE' for x in DIMENSIONS)}); COPY points FROM $f"
    )
    weft.rows(load, "--set", f"f={scratch / 'points.parquet'}")
    centres = [list(row) for row in peer.execute(f"FROM points LIMIT {CENTRES}").fetchall()]

    start = ", ".join(
        f"({n}, {', '.join(f'{at:.17e}' for at in c)})" for n, c in enumerate(centres)
    )
    setup = (
        "CREATE FUNCTION move(c TABLE, s TABLE) AS"
        f" SELECT id, {', '.join(f'coalesce(m.{x}, c.{x}) AS {x}' for x in DIMENSIONS)}"
        " FROM c LEFT JOIN"
        f" (SELECT id, {', '.join(f'sum({x}) / sum(points) AS {x}' for x in DIMENSIONS)}"
        " FROM s GROUP BY id) m USING (id);"
    )
    statement = (
        f"SELECT {', '.join(DIMENSIONS)} FROM imr(sqlDS((FROM points)),"
        f" (FROM (VALUES {start}) v(id, {', '.join(DIMENSIONS)})),"
        f" kmeans_step, unionAll, move, {ROUNDS}) ORDER BY id;"
    )
    began = time.perf_counter()
    for _ in range(ROUNDS):
        centres = duckdb_round(peer, centres)
    theirs = time.perf_counter() - began
    for ours, expected in zip(weft.rows(setup + statement), centres, strict=True):
        if not all(
            isinstance(a, float) and math.isclose(a, b, rel_tol=1e-6)
            for a, b in zip(ours, expected, strict=True)
        ):
            sys.exit(f"k-means: Weft gives {ours}, and DuckDB {expected}")
    return min(weft.seconds(setup, statement, 2)), theirs
