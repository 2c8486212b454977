"""Workers over TCP against threads, the price of a lost worker, and the coordinator's load."""

import contextlib
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import best_of
from weft_runs import Weft

PATIENCE_SECONDS = 60
CLIENTS = 32
IDLE_WORKERS = 32
IDLE_SECONDS = 5
# OrderNO is neither a partition key nor a sort key, and the map reads all four columns.
SHUFFLE = (
    """LET ds = repartitionDS((SELECT OrderNO, SecurityID, TradeTime, OrderQty FROM market.orders),
                              'OrderNO', HASH, 64, local => false);
       CREATE FUNCTION job(o TABLE) AS
           SELECT SecurityID, sum(OrderQty), max(OrderNO), max(TradeTime) FROM o GROUP BY ALL;""",
    "SELECT * FROM mr(ds, job);",
)

Job = tuple[str, str]
Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Remote(Weft):
    endpoint: str
    keys: Path

    def place(self) -> list[str]:
        return ["--connect", self.endpoint, "--keys", str(self.keys)]


def cpu_seconds(process: Process) -> float:
    """Of all its threads, those that have ended too, from the process's CPU-time clock."""
    return time.clock_gettime((~process.pid << 3) | 2)


class Cluster:
    """A coordinator on loopback, and one-thread workers. `stack` ends them."""

    def __init__(self, weft: Weft, stack: contextlib.ExitStack, *flags: str) -> None:
        self.weft = weft
        self.stack = stack
        self.folder = Path(stack.enter_context(TemporaryDirectory()))
        self.log = self.folder / "log"
        self.workers: list[Process] = []
        serve = ("serve", *weft.place(), "--listen", "127.0.0.1:0")
        self.coordinator = self.start(*serve, *(flags or ("--workers", "0")))
        for _ in self.polls("the coordinator listens"):
            if found := re.search(r"listening on (tcp://[\d.]+:\d+)\s", self.log.read_text()):
                self.client = Remote(weft.program, weft.data, found[1], self.folder / "keys")
                break

    def start(self, *arguments: str) -> Process:
        command = [str(self.weft.program), *arguments, "--keys", str(self.folder / "keys")]
        with self.log.open("ab") as log:
            process = self.stack.enter_context(subprocess.Popen(command, stderr=log))
        self.stack.callback(process.kill)
        return process

    def polls(self, what: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(0.02)
        sys.exit(f"gave up waiting until {what}:\n{self.log.read_text()}")

    def grow_to(self, count: int) -> None:
        while len(self.workers) < count:
            join = ("--join", self.client.endpoint)
            self.workers.append(self.start("worker", *join, "--threads", "1"))
        for _ in self.polls(f"{count} workers have joined"):
            if len(self.client.rows("FROM system.workers")) == count:
                break

    def tasks_done(self) -> int:
        return int(str(self.client.rows("SELECT sum(tasks_done) FROM system.workers")[0][0]))


def compare_with_threads(
    cluster: Cluster, name: str, job: Job, repeats: int, must_reach: float
) -> None:
    if cluster.client.rows("".join(job)) != cluster.weft.rows("".join(job)):
        sys.exit(f"{name}: the cluster gives other rows than threads do")
    threads = min(cluster.weft.seconds(*job, repeats, "--threads", "2"))
    processes = [cluster.coordinator, *cluster.workers]
    tasks = -cluster.tasks_done()
    before = [cpu_seconds(process) for process in processes]
    ours = min(cluster.client.seconds(*job, repeats))
    own, *workers = (cpu_seconds(p) - cpu for p, cpu in zip(processes, before, strict=True))
    tasks += cluster.tasks_done()
    share = threads / ours
    print(
        f"{name}: 2 workers {ours:.3f} s, 2 threads {threads:.3f} s, {share:.0%} of their speed"
        f" (must reach {must_reach:.0%}){'' if share >= must_reach else '  SHORT'}\n"
        f"  coordinator: {tasks / own:.0f} tasks for each second of CPU;"
        f" {1e3 * own / sum(workers):.1f} ms for each second of a busy worker's,"
        f" so a core serves {sum(workers) / own:.0f} busy threads"
    )


def measure_crowd(cluster: Cluster, job: Job) -> None:
    script = "".join(job)
    expected = cluster.weft.rows(script)
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = list(pool.map(cluster.client.rows, [script] * CLIENTS))
    if any(rows != expected for rows in answers):
        sys.exit(f"one of {CLIENTS} clients got other rows")
    print(
        f"{CLIENTS} clients at once, all with the right rows: {time.perf_counter() - start:.2f} s"
    )


def measure_kill(cluster: Cluster, name: str, job: Job, repeats: int) -> None:
    """One of three workers goes half-way, which leaves the two cores as busy as they were."""
    script = "".join(job)
    expected = cluster.weft.rows(script)
    added = []
    for _ in range(repeats):
        cluster.grow_to(3)
        calm = best_of(2, lambda: cluster.client.rows(script))
        half_way = min(cluster.client.seconds(*job, 1)) / 2
        with ThreadPoolExecutor(1) as pool:
            start = time.perf_counter()
            rows = pool.submit(cluster.client.rows, script)
            time.sleep(half_way)
            cluster.workers.pop(0).kill()
            if rows.result() != expected:
                sys.exit(f"{name}: a killed worker changes the rows")
            added.append(time.perf_counter() - start - calm)
    print(f"{name}: a killed worker adds at most {max(added):.2f} s (under 2)")


def measure_idle(cluster: Cluster) -> None:
    def idle_cpu(workers: int) -> float:
        cluster.grow_to(workers)
        before = cpu_seconds(cluster.coordinator)
        time.sleep(IDLE_SECONDS)
        return (cpu_seconds(cluster.coordinator) - before) / IDLE_SECONDS

    few = idle_cpu(2)
    each = (idle_cpu(2 + IDLE_WORKERS) - few) / IDLE_WORKERS
    print(f"Idle coordinator: {1e3 * few:.2f} ms of CPU a second, and {1e3 * each:.3f} per worker")


def measure_cluster(weft: Weft, cancel_ratio: Job, repeats: int) -> None:
    with contextlib.ExitStack() as stack:
        cluster = Cluster(weft, stack)
        cluster.grow_to(2)
        print()
        compare_with_threads(cluster, "cancel_ratio", cancel_ratio, 2 * repeats, 0.8)
        compare_with_threads(cluster, "shuffle", SHUFFLE, repeats, 0.3)
        measure_crowd(cluster, cancel_ratio)
        measure_kill(cluster, "cancel_ratio", cancel_ratio, repeats)
        measure_kill(cluster, "shuffle", SHUFFLE, min(repeats, 2))
        measure_idle(cluster)
