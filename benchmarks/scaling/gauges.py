"""What a job costs while it runs: CPU, memory, and waits for the database's locks."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import psutil
import psycopg

from benchmarks.harness import Bench, cpu_seconds

SAMPLE_SECONDS = 0.1
SERVICES = ("worker", "postgres", "redis")

# A waiter that holds no lock on the row yet is known by the last table that it has opened for
# writing, in the order in which Agency locks them.
_WAITS = """
    SELECT CASE WHEN wait_event = 'advisory' THEN 'an advisory lock' ELSE (
        SELECT relation::regclass::text FROM pg_locks l
        WHERE l.pid = a.pid AND (locktype = 'tuple' OR mode = 'RowExclusiveLock')
        ORDER BY locktype <> 'tuple',
            array_position('{spending,jobs,cards,inputs}', relation::regclass::text)
        LIMIT 1
    ) END
    FROM pg_stat_activity a WHERE wait_event_type = 'Lock'
"""
_UPDATES = "SELECT relname, n_tup_upd FROM pg_stat_user_tables"


def database(on: Bench) -> psycopg.Connection[tuple[Any, ...]]:
    assert on.settings.database_url
    return psycopg.connect(on.settings.database_url.get_secret_value(), autocommit=True)


def show(columns: Mapping[str, Mapping[str, object]]) -> None:
    """A table with a column for each run."""
    rows = [("", *columns)]
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        rows.append((name, *(str(figures.get(name, "")) for figures in columns.values())))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="   ")
    print(flush=True)


class Gauges:
    """Takes samples on a thread of its own, from entry to exit."""

    def __init__(self, on: Bench) -> None:
        self._services = {name: on.processes(name) for name in SERVICES}
        self._db = database(on)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._sample)
        self._waits = Counter[str]()
        self._samples = 0
        self._memory = defaultdict[str, list[int]](list)
        self.watched = {"workers": self._services["worker"], "Redis": self._services["redis"]}

    def __enter__(self) -> Self:
        self._began, self._cpu = time.monotonic(), self._cpu_seconds()
        self._updates = Counter(dict(self._db.execute(_UPDATES)))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self.seconds = time.monotonic() - self._began
        self._cpu = {name: now - self._cpu[name] for name, now in self._cpu_seconds().items()}
        clients = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        self.connections = self._db.execute(clients).fetchall()[0][0] - 1
        time.sleep(1.5)  # Postgres publishes its counts each second.
        self._updates = Counter(dict(self._db.execute(_UPDATES))) - self._updates
        self._rows = {
            table: self._db.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]
            for table in self._updates
        }
        self._db.close()

    def memory(self, parts: int = 5) -> dict[str, str]:
        def peaks(taken: list[int]) -> str:
            ends = [len(taken) * part // parts for part in range(parts + 1)]
            most = (max(taken[ends[n] : ends[n + 1]], default=0) for n in range(parts))
            return " ".join(f"{each / 2**20:.0f}" for each in most)

        return {f"Peak MB by fifth of the run: {n}": peaks(t) for n, t in self._memory.items()}

    def cost(self, calls: int) -> dict[str, str]:
        figures = {f"CPU ms a call: {n}": f"{1000 * s / calls:.3f}" for n, s in self._cpu.items()}
        hottest = sorted(self._updates, key=lambda t: self._updates[t] / max(self._rows[t], 1))
        for table in reversed(hottest[-3:]):
            rate = self._updates[table] / self.seconds
            figures[f"Updates/s, and rows: {table}"] = f"{rate:.0f} on {self._rows[table]:,}"
        for table, seen in self._waits.most_common(3):
            figures[f"Mean sessions waiting for {table}"] = f"{seen / self._samples:.3f}"
        return figures

    def _sample(self) -> None:
        while not self._stop.wait(SAMPLE_SECONDS):
            self._samples += 1
            self._waits.update(table for (table,) in self._db.execute(_WAITS))
            for name, processes in list(self.watched.items()):
                with suppress(psutil.NoSuchProcess):
                    self._memory[name].append(sum(each.memory_info().rss for each in processes))

    def _cpu_seconds(self) -> dict[str, float]:
        sampler = self._db.info.backend_pid
        return {name: cpu_seconds(tops, without=sampler) for name, tops in self._services.items()}
