"""Each feature through each way in, at three sizes, against the fastest of those ways."""

import contextlib
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cluster_jobs import Cluster
from datasets import HERE, Settings
from peers import best_of
from weft_runs import Weft, statement_seconds

SIZES = (10, 100_000, 5_000_000)
WIDE_COLUMNS = 500
SETUP = """
    CREATE DATABASE d PARTITIONED BY HASH(8); USE d;
    CREATE TABLE t PARTITIONED BY k SORTED BY (k, ts) AS
        SELECT i, i * 7 % 1009 AS k, i * 7919 % 1000003 / 7 AS x,
               'page/' || (i * 31 % 20011)::STRING AS s,
               TIMESTAMP '2026-01-01' + to_seconds(i * 3) AS ts
        FROM range({rows}) r(i);
    CREATE TABLE wide AS SELECT {columns} FROM range({rows} // 100 + 10) r(i);
    CREATE TABLE long AS SELECT repeat('ab', 1000) || i::STRING AS s
        FROM range({rows} // 100 + 10) r(i);
    CREATE TABLE listed (i LONG, s STRING, x DOUBLE, day DATE);
    COPY t TO '{files}/t.csv'; COPY t TO '{files}/t.parquet';"""
SESSION = [
    "USE d",
    "CREATE FUNCTION spread(t TABLE) AS SELECT k, max(x) - min(x) FROM t GROUP BY k",
    "CREATE IMDC kept AS SELECT k, x FROM t",
    "define stream ticks (k long, x double)",
    "define partition keys by ticks.k",
    "from ticks#window.length(9) select k, avg(x) as mean insert into means partition by keys",
]


def features(rows: int, files: Path) -> dict[str, dict[str, str]]:
    """Statements by the format of their result, and then by name."""
    values = ", ".join(f"({i}, 'n{i}', {i}.5, '2026-01-02')" for i in range(min(rows, 100_000)))
    session = "ON t PARTITION BY k ORDER BY ts TIMECOLUMN('ts') TIMEOUT(3000)"
    return {
        "arrow": {
            "filter": "SELECT count(*), sum(x) FROM t WHERE s LIKE '%77%'",
            "group": "SELECT s, avg(x) FROM t GROUP BY s",
            "aligned join": "SELECT sum(a.x - b.x) FROM t a JOIN t b USING (k, ts)",
            "shuffled join": "SELECT sum(a.x - b.x) FROM t a JOIN t b ON a.i = b.i + 1",
            "window": "SELECT max(m) FROM (SELECT avg(x) OVER (PARTITION BY k ORDER BY ts"
            " ROWS 20 PRECEDING) AS m FROM t)",
            "sort": "SELECT i FROM t ORDER BY x",
            "mr": "FROM mr(sqlDS((FROM t)), spread)",
            "plugin": f"SELECT max(sessionid) FROM sessionize({session})",
            "IMDC": "SELECT sum(x) FROM kept",
            "stream": "INSERT INTO ticks SELECT k, x FROM t",
            "write": "CREATE OR REPLACE TABLE copied PARTITIONED BY k AS FROM t",
            "VALUES": f"INSERT INTO listed VALUES {values}",
            "read CSV": f"SELECT max(s), sum(x) FROM '{files}/t.csv'",
            "read Parquet": f"SELECT max(s), sum(x) FROM '{files}/t.parquet'",
            "export": f"COPY t TO '{files}/out.parquet'",
            "wide result": "FROM wide",
            "long strings": "FROM long",
            "result, arrow": "FROM t",
        },
        **{name: {f"result, {name}": "FROM t"} for name in ("csv", "json", "table")},
    }


@dataclass(frozen=True)
class Way:
    command: list[str]

    def seconds(self, statements: list[str], output: str, repeats: int) -> list[float]:
        # A server keeps streams, so they are defined only once.
        setup = SESSION if output == "arrow" else SESSION[:1]
        script = [*setup, *(statement for statement in statements for _ in range(repeats))]
        times = statement_seconds([*self.command, output], ";\n".join(script) + ";\n")
        own = times[len(setup) :]
        return [min(own[first : first + repeats]) for first in range(0, len(own), repeats)]


def sweep(rows: int, settings: Settings, scratch: Path) -> None:
    weft = Weft(settings.program, scratch / "data")
    (files := scratch / "files").mkdir()
    columns = ", ".join(f"i * {c} % 1009 AS c{c}" for c in range(WIDE_COLUMNS))
    weft.output(SETUP.format(rows=rows, columns=columns, files=files))
    repeats = 20 if rows < 1_000 else 3 if rows < 1_000_000 else 2
    timed = ("--timer", "--format")
    times: dict[str, dict[str, float]] = {}

    def measure(name: str, way: Way) -> None:
        for output, named in features(rows, files).items():
            found = way.seconds(list(named.values()), output, repeats)
            for feature, seconds in zip(named, found, strict=True):
                times.setdefault(feature, {})[name] = seconds

    measure("script", Way(weft.command("-", *timed)))
    measure("shell", Way([str(weft.program), "shell", *weft.place(), *timed]))
    measure("embedded", Way([str(weft.program.with_name("embedded_bench")), str(weft.data)]))
    measure("workers", Way(weft.command("-", "--workers", str(settings.threads), *timed)))
    with contextlib.ExitStack() as stack:
        server = Cluster(weft, stack, "--workers", "1", "--allow", str(files))
        measure("remote", Way(server.client.command("-", *timed)))

    print(f"\n{f'{rows:,} rows':16}{'best, ms':>9}", *(f"{way:>9}" for way in times["filter"]))
    for feature, ways in times.items():
        best = min(ways.values())
        ratios = (f"{seconds / best:9.1f}" for seconds in ways.values())
        verdict = "  SHORT" if max(ways.values()) > 2 * best else ""
        print(f"{feature:16}{1e3 * best:9.2f}", *ratios, verdict)


def measure_sweep(settings: Settings) -> None:
    for rows in SIZES:
        with TemporaryDirectory(dir=settings.cache) as scratch:
            sweep(rows, settings, Path(scratch))
    example = [str(settings.program), "run", str(HERE.parents[1] / "examples/cancel_ratio.sql")]
    seconds = best_of(10, lambda: subprocess.check_output(example))
    print(f"\nThe reference example from the command line: {1e3 * seconds:.0f} ms (at most 150)")
