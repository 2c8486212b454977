"""Generated data, Weft's databases of it, and what the peers made of it, kept between runs."""

import contextlib
import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from pathlib import Path

import duckdb
from peers import DuckDb, Timed, best_of
from polars_jobs import time_polars
from weft_runs import Weft

HERE = Path(__file__).resolve().parent
LOAD = (HERE / "load.sql").read_text()
LAYOUTS = {
    "hash": LOAD,
    "day": LOAD.replace(", HASH(16)", "").replace("(TradeDate, SecurityID)", "TradeDate"),
}


@dataclass(frozen=True)
class Shape:
    days: int = 8
    rows_per_day: int = 4_000_000
    symbols: int = 2_000
    seed: int = 1


@dataclass(frozen=True)
class Settings:
    program: Path
    cache: Path
    threads: int
    repeats: int
    reuse: bool
    reload: bool


@dataclass
class Dataset:
    """Each thing is made when it is first asked for."""

    shape: Shape
    settings: Settings

    def __post_init__(self) -> None:
        self.loaded: set[str] = set()

    @cached_property
    def folder(self) -> Path:
        folder = self.settings.cache / "-".join(map(str, astuple(self.shape)))
        if not (folder / "complete").exists():
            print(f"Generating {self.shape}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            with contextlib.chdir(folder), duckdb.connect() as connection:
                for name, value in asdict(self.shape).items():
                    connection.execute(f"SET VARIABLE {name} = {value}")
                connection.execute((HERE / "generate.sql").read_text())
            (folder / "complete").touch()
        return folder

    def load(self, layout: str) -> float:
        """Makes Weft's database anew, and returns the seconds that it took."""
        home = self.folder / f"weft-{layout}"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        weft = Weft(self.settings.program, home / "data")
        with contextlib.chdir(self.folder):
            seconds = best_of(1, lambda: weft.rows(LAYOUTS[layout]))
        os.sync()
        (home / "load.sql").write_text(LAYOUTS[layout])
        self.loaded.add(layout)
        return seconds

    def weft(self, layout: str = "hash") -> Weft:
        home = self.folder / f"weft-{layout}"
        current = (home / "load.sql").exists() and (home / "load.sql").read_text() == LAYOUTS[
            layout
        ]
        if not current or (self.settings.reload and layout not in self.loaded):
            self.load(layout)
        return Weft(self.settings.program, home / "data")

    @cached_property
    def peer(self) -> DuckDb:
        peer = DuckDb(self.settings.threads)
        peer.load(self.folder)
        return peer

    def duckdb(self, query: str, repeats: int) -> Timed:
        return self.kept(f"DuckDB {query}", lambda: self.peer.time(query, repeats))

    def polars(self, job: str) -> Timed:
        return self.kept(f"Polars {job}", lambda: time_polars(self.folder, job))

    def kept(self, what: str, measure: Callable[[], Timed]) -> Timed:
        name = hashlib.sha256(f"{self.settings.threads} {what}".encode()).hexdigest()[:16]
        file = self.folder / "peers" / name
        if not (self.settings.reuse and file.exists()):
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(pickle.dumps(measure()))
        timed: Timed = pickle.loads(file.read_bytes())
        return timed
