"""Runs jobs through the weft command, and reads their rows, times and memory."""

import json
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from peers import MARKET_TABLES, Rows, digest_of

TIMEOUT_SECONDS = 300


def as_mr(query: str) -> tuple[str, str]:
    """The statement that makes a query a map function, and the one that runs it."""
    tables = [name for name in MARKET_TABLES if re.search(rf"(FROM|JOIN) {name}\b", query)]
    sources = ", ".join(f"(SELECT * FROM {name})" for name in tables)
    parameters = ", ".join(f"{name} TABLE" for name in tables)
    setup = (
        f"USE market; LET ds = multiTableRepartitionDS([{sources}]);\n"
        f"CREATE FUNCTION job({parameters}) AS {query};\n"
    )
    return setup, "SELECT * FROM mr(ds, job);\n"


def statement_seconds(command: list[str], script: str) -> list[float]:
    """What the command's timer gives for each statement. Its rows are thrown away."""
    run = subprocess.run(
        command,
        input=script.encode(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    return [float(line.split()[-2]) for line in run.stderr.splitlines()]


@dataclass(frozen=True)
class Weft:
    program: Path
    data: Path

    def place(self) -> list[str]:
        return ["--data", str(self.data)]

    def command(self, *flags: str) -> list[str]:
        return [str(self.program), "run", *self.place(), *flags]

    def output(self, script: str, *flags: str) -> bytes:
        command = self.command("-", *flags)
        return subprocess.check_output(command, input=script.encode(), timeout=TIMEOUT_SECONDS)

    def rows(self, script: str, *flags: str) -> Rows:
        lines = self.output(script, "--format", "json", *flags).splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    def digest(self, script: str) -> Rows:
        return digest_of(self.output(script, "--format", "csv"))

    def times(self, script: str, *flags: str) -> list[float]:
        return statement_seconds(self.command("-", "--timer", "--format", "arrow", *flags), script)

    def seconds(
        self, setup: str, statement: str, repeats: int, *flags: str, then: str = ""
    ) -> list[float]:
        """The time of each repeat, and of `then`, in one process. The first maps the files."""
        return self.times(setup + statement * repeats + then, *flags)[-repeats - bool(then) :]

    def peak_memory_mb(self, script: str, *flags: str) -> float:
        """The most anonymous memory, which leaves out mapped files, sampled every 2 ms."""
        peak_kb = 0
        with TemporaryFile() as out:
            process = subprocess.Popen(
                self.command("-c", script, "--format", "csv", *flags), stdout=out
            )
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kb = max([peak_kb, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
                time.sleep(0.002)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return peak_kb / 1024
