"""Compares Weft with DuckDB and Polars. docs/benchmarks.md has the method."""

import argparse
import os
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from cluster_jobs import measure_cluster
from csv_jobs import compare_text
from datasets import Dataset, Settings, Shape
from export_jobs import compare_exports
from file_jobs import compare_files
from function_jobs import measure_functions
from memory_jobs import measure_memory
from peers import time_duckdb_load
from query_jobs import MORE, QUERIES, compare_more, compare_queries, measure_feeding
from stream_jobs import measure_streams
from sweep_jobs import measure_sweep
from verdicts import report
from weft_runs import as_mr

TABLE_PARTS = (
    "load",
    "queries",
    "more",
    "feeding",
    "memory",
    "functions",
    "files",
    "export",
    "csv",
)
PARTS = ("tables", "streams", "cluster", "sweep")
CASES = ("small", "hash", "day")
SMALL_REPEATS = 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--weft", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help="where the data is kept")
    for name, default in asdict(Shape()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="NAME",
        choices=(*PARTS, *TABLE_PARTS, *QUERIES, *MORE),
        default=PARTS,
        help=f"{', '.join(PARTS)}; a part of tables ({', '.join(TABLE_PARTS)}); or a query",
    )
    parser.add_argument(
        "--on",
        nargs="+",
        choices=CASES,
        default=CASES,
        help="10,000 rows; the full data by day and hash; or by day alone",
    )
    parser.add_argument("--reuse", action="store_true", help="take the peers' last times and rows")
    parser.add_argument("--reload", action="store_true", help="load Weft's databases anew")
    return parser.parse_args()


def compare_loading(data: Dataset) -> None:
    ours = data.load("hash")
    with TemporaryDirectory(dir=data.settings.cache) as scratch:
        theirs = time_duckdb_load(data.folder, Path(scratch), data.settings.threads)
    report("loading", ours, {"DuckDB": theirs}, 2)
    os.sync()


def main() -> None:
    options = parse_arguments()
    threads, repeats = len(os.sched_getaffinity(0)), options.repeats
    program, cache = options.weft.resolve(), options.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    settings = Settings(program, cache, threads, repeats, options.reuse, options.reload)
    full = Dataset(Shape(**{name: getattr(options, name) for name in asdict(Shape())}), settings)
    small = Dataset(Shape(days=2, rows_per_day=5_000, symbols=50, seed=options.seed), settings)
    cases = {
        "small": (small, "hash", SMALL_REPEATS),
        "hash": (full, "hash", repeats),
        "day": (full, "day", repeats),
    }
    wanted = {*options.only, *(TABLE_PARTS if "tables" in options.only else ())}
    print(f"DuckDB {duckdb.__version__}, {threads} threads, best of {repeats}\n")

    agreed = True
    if "load" in wanted:
        compare_loading(full)
    if names := [name for name in QUERIES if wanted & {name, "queries"}]:
        data, layout, _ = cases["hash" if "hash" in options.on else options.on[0]]
        agreed &= compare_queries(data, names, layout)
    if names := [name for name in MORE if wanted & {name, "more"}]:
        agreed &= compare_more({case: cases[case] for case in options.on}, names)
    if "files" in wanted:
        agreed &= compare_files(full)
    if "export" in wanted:
        agreed &= compare_exports(full)
    if "csv" in wanted:
        compare_text(full)
    if "feeding" in wanted:
        measure_feeding(full)
    if "memory" in wanted:
        measure_memory(full)
    if "functions" in wanted:
        measure_functions(full)
    if "streams" in wanted:
        measure_streams(program.with_name("stream_bench"), threads, repeats)
    if "cluster" in wanted:
        measure_cluster(full.weft(), as_mr(QUERIES["cancel_ratio"]), repeats)
    if "sweep" in wanted:
        measure_sweep(settings)
    if not agreed:
        sys.exit("Some queries failed")


if __name__ == "__main__":
    main()
