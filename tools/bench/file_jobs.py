"""The six jobs on the Parquet folders in place, against DuckDB on the same files."""

import contextlib
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from datasets import Dataset
from peers import SORT_KEYS, DuckDb
from query_jobs import QUERIES, Failed, time_weft
from verdicts import report
from weft_runs import Weft

JOBS = (
    "cancel_ratio",
    "minute_bars",
    "effective_spread",
    "moving_average",
    "sessions",
    "page_reach",
)
MEAN_MUST_REACH = 2


def views(prefix: str) -> str:
    return "".join(
        f"CREATE VIEW {prefix}{name} AS FROM '{name}/*/*.parquet';" for name in SORT_KEYS
    )


def compare_files(data: Dataset) -> bool:
    """Returns whether every job gave DuckDB's rows."""
    settings = data.settings
    print("\nOn the Parquet files in place")
    ratios = []
    with TemporaryDirectory(dir=settings.cache) as scratch, contextlib.chdir(data.folder):
        peer = DuckDb(settings.threads)
        peer.connection.execute(views(""))
        weft = Weft(settings.program, Path(scratch) / "weft")
        for database in ("market", "web"):
            weft.rows(f"CREATE DATABASE {database};" + views(f"{database}."))
        for name in JOBS:
            measure = partial(peer.time, QUERIES[name], settings.repeats)
            theirs = data.kept(f"DuckDB on files {QUERIES[name]}", measure)
            try:
                ours = time_weft(weft, QUERIES[name], [theirs], settings.repeats)
            except Failed as failure:
                print(f"{name:18}FAILED: {failure}")
                return False
            report(name, ours, {"DuckDB": theirs.seconds}, 1)
            ratios.append(theirs.seconds / ours)
    mean = geometric_mean(ratios)
    verdict = "" if mean >= MEAN_MUST_REACH else "  SHORT"
    print(f"{'geometric mean':18}{mean:5.1f}x (must reach {MEAN_MUST_REACH}x){verdict}")
    return True
