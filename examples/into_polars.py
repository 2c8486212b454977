"""Reads a result of Weft's into a Polars frame, with no file in between.

weft run examples/cancel_ratio.sql --format arrow | python examples/into_polars.py
"""

import sys

import polars as pl

ratios = pl.read_ipc_stream(sys.stdin.buffer.read())
by_day = ratios.group_by("TradeDate").agg(pl.col("cancelRatio").mean()).sort("TradeDate")
by_day.write_csv(sys.stdout)
