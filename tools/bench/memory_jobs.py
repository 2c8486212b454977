"""The six jobs and the load under a memory limit, on even and on skewed keys."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import LOAD, Dataset
from polars_jobs import JOBS
from query_jobs import QUERIES
from verdicts import check_agreement
from weft_runs import Weft

LIMIT = ("--memory", "256MB")
MOST_MB = 256 * 1.25 + 64
# Nine rows in ten, chosen by their time, get one key.
HOT_KEYS = {
    "market.orders": "iif(millisecond(TradeTime) % 10 = 0, SecurityID, 'HOT') AS SecurityID",
    "market.trades": "iif(millisecond(TradeTime) % 10 = 0, SecurityID, 'HOT') AS SecurityID",
    "market.quotes": "iif(millisecond(QuoteTime) % 10 = 0, SecurityID, 'HOT') AS SecurityID",
    "web.clicks": "iif(millisecond(ClickTime) % 10 = 0, UserID, 0) AS UserID",
}


def hot_load() -> str:
    script = LOAD
    for table, key in HOT_KEYS.items():
        source = f"FROM '{table.split('.')[1]}'"
        rows = f"INSERT INTO {table} BY NAME SELECT * REPLACE ({key}) {source}"
        script = script.replace(f"COPY {table} {source}", rows)
    return script


def load(data: Dataset, home: Path, script: str, *flags: str) -> tuple[Weft, float, float]:
    """Gives the database, the seconds and the peak MB."""
    weft = Weft(data.settings.program, home)
    with contextlib.chdir(data.folder):
        start = time.perf_counter()
        peak_mb = weft.peak_memory_mb(script, *flags)
    return weft, time.perf_counter() - start, peak_mb


def script_of(job: str) -> tuple[str, str]:
    return f"USE {'web' if 'FROM clicks' in QUERIES[job] else 'market'};", f"{QUERIES[job]};\n"


def seconds_of(job: str, weft: Weft, repeats: int, *flags: str) -> float:
    return min(weft.seconds(*script_of(job), repeats, *flags))


def print_line(job: str, free: float, limited: float, peak_mb: float, more: str = "") -> None:
    verdict = "  SHORT" if limited > 3 * free or peak_mb > MOST_MB else ""
    print(f"{job:18}{free:8.3f}{limited:9.3f}{limited / free:7.2f}{peak_mb:8.0f}{more}{verdict}")


def compare(data: Dataset, script: str, tenth: Dataset | None) -> None:
    repeats = data.settings.repeats
    with TemporaryDirectory(dir=data.settings.cache) as scratch:
        free, free_seconds, _ = load(data, Path(scratch) / "free", script)
        limited, seconds, peak_mb = load(data, Path(scratch) / "limited", script, *LIMIT)
        small, growth = None, ""
        if tenth:
            small, small_seconds, _ = load(tenth, Path(scratch) / "small", script, *LIMIT)
            growth = f"{seconds / small_seconds:9.1f}"
        print_line("loading", free_seconds, seconds, peak_mb, growth)
        for job in JOBS:
            text = "".join(script_of(job))
            check_agreement(job, limited.rows(text, *LIMIT), free.rows(text))
            seconds = seconds_of(job, limited, repeats, *LIMIT)
            if small:
                growth = f"{seconds / seconds_of(job, small, repeats, *LIMIT):9.1f}"
            peak_mb = limited.peak_memory_mb(text, *LIMIT)
            print_line(job, seconds_of(job, free, repeats), seconds, peak_mb, growth)


def measure_memory(data: Dataset) -> None:
    tenth = replace(data.shape, rows_per_day=data.shape.rows_per_day // 10)
    print(f"\n{' '.join(LIMIT):18} free, s  limited  ratio peak MB  growth from a tenth")
    compare(data, LOAD, Dataset(tenth, data.settings))
    print("One key with 90% of the rows")
    compare(data, hot_load(), None)
