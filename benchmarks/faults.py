"""Lose nothing, pay for nothing twice, and keep to a rate: the long version.

    python -m benchmarks.faults          seeded random faults during one large job
    python -m benchmarks.faults rates    how much of a rate limit is used, and how much is refused

Leases, retries and slots are the defaults. The exit status is 1 if a check fails.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import psutil
import psycopg

from benchmarks.harness import TEAM, Bench, StandIn, bench, stand_in

POLL_SECONDS = 0.1
FROZEN_LEASES = 1.5
LONGEST_STALL = 30
GIVE_UP_SECONDS = 180
MOST_REPEATED = 1.1
LEAST_DONE = 0.99
LEAST_USED, MOST_REFUSED = 0.95, 0.01
REQUESTS_A_SECOND = 50
TOKENS_A_SECOND = 40_000

Checks = dict[str, bool]


def sql(on: Bench, statement: str) -> list[tuple[Any, ...]]:
    with psycopg.connect(on.settings.services()[0]) as db:
        return db.execute(statement).fetchall()


class Ordeal:
    """One job, and what is done to it."""

    def __init__(self, on: Bench, model: StandIn, documents: int, seed: int) -> None:
        self.on, self.model, self.random = on, model, random.Random(seed)
        self.faults: Counter[str] = Counter()
        self.in_flight = 0.0
        """At the stand-in when workers were hit, times the share of them that was hit."""
        self.stall, self.stalled_after = 0.0, "no fault"
        self._frozen: dict[psutil.Process, float] = {}
        self._command = on.start("run", TEAM, on.documents(range(documents)), "--json")
        while not (jobs := sql(on, "SELECT id FROM jobs")):
            if self._command.poll() is not None:
                sys.exit((on.folder / "commands.log").read_text())
            time.sleep(POLL_SECONDS)
        [(self.job,)] = jobs

    def run(self, mean_gap: float) -> None:
        faults, last_fault = self._faults(), "no fault"
        requests = 0
        moved_at = fault_at = time.monotonic()
        next_fault = fault_at + self.random.uniform(0, mean_gap)
        while self._command.poll() is None:
            time.sleep(POLL_SECONDS)
            now, stats = time.monotonic(), self.model.stats()
            if stats.get("requests", 0) > requests:
                requests, moved_at = stats["requests"], now
            if (stall := now - max(moved_at, fault_at)) > self.stall:
                self.stall, self.stalled_after = stall, last_fault
            if now - moved_at > GIVE_UP_SECONDS:
                self._command.kill()
            elif now > next_fault:
                last_fault, inflict = next(faults)
                with suppress(psutil.NoSuchProcess):
                    inflict()
                self.faults[last_fault] += 1
                fault_at, next_fault = now, now + self.random.uniform(0, 2 * mean_gap)
            self._thaw(now)
        self._thaw(float("inf"))
        self._command.communicate()

    def _faults(self) -> Iterator[tuple[str, Callable[[], None]]]:
        """Every kind once, in a random order, and so on."""
        kinds: dict[str, Callable[[], None]] = {
            "kill a worker": lambda: self._kill(self._workers(1)),
            "kill all workers": lambda: self._kill(self._workers(None)),
            "freeze a worker": self._freeze,
            "kill Redis": lambda: self._kill(self.on.processes("redis")),
            "kill Postgres": lambda: self._kill(self.on.processes("postgres")),
            "kill the submitter": self._replace_command,
        }
        while True:
            yield from self.random.sample(list(kinds.items()), len(kinds))

    def _workers(self, most: int | None) -> list[psutil.Process]:
        awake = [each for each in self.on.processes("worker") if each not in self._frozen]
        self.random.shuffle(awake)
        hit = awake[:most]
        self.in_flight += self.model.stats()["in_flight"] * len(hit) / max(len(awake), 1)
        return hit

    def _kill(self, processes: list[psutil.Process]) -> None:
        for process in processes:
            process.kill()

    def _freeze(self) -> None:
        for worker in self._workers(1):
            worker.suspend()
            self._frozen[worker] = time.monotonic() + FROZEN_LEASES * self.on.settings.lease_seconds

    def _thaw(self, now: float) -> None:
        for worker in [worker for worker, until in self._frozen.items() if until < now]:
            del self._frozen[worker]
            with suppress(psutil.NoSuchProcess):
                worker.resume()

    def _replace_command(self) -> None:
        self._command.kill()
        self._command.communicate()
        self._command = self.on.start("wait", self.job, "--json")


def crashes(options: argparse.Namespace) -> Checks:
    with stand_in(latency=options.latency, spread=0.5, faults=0.05, seed=options.seed) as model:
        with bench(model) as on:
            ordeal = Ordeal(on, model, options.documents, options.seed)
            ordeal.run(options.gap)
            time.sleep(2)  # A worker that has just thawed saves what it holds.
            job = on.agency("export", ordeal.job, "--out", "out")
            lines = (on.folder / "out" / "results.jsonl").read_bytes().splitlines()
            rows = sql(on, "SELECT status, count(*), sum(tokens) FROM calls GROUP BY 1")
        seen = Counter(model.stats())

    ends = Counter(json.loads(line)["status"] for line in lines)
    calls = Counter({status: count for status, count, _ in rows})
    tokens = Counter({status: total for status, _, total in rows})
    print(f"Faults: {dict(ordeal.faults)}, and {seen['faults']:,} of the model's")
    print(f"Inputs: {dict(ends)}")
    print(f"Ledger: {calls.total():,} calls {dict(calls)}, {tokens.total():,} tokens")
    print(f"Stand-in: {seen['requests']:,} requests, {seen['total_tokens']:,} tokens")
    print(f"Longest stall after a fault: {ordeal.stall:.1f} s ({ordeal.stalled_after})")
    print(f"Paid again: {seen['repeats']:,} calls; in flight at the kills: {ordeal.in_flight:,.0f}")
    return {
        "every input is done or waits for a human": (
            ends["done"] + ends["needs_human"] == len(lines) == options.documents
        ),
        f"at least {LEAST_DONE:.0%} are done": ends["done"] >= LEAST_DONE * options.documents,
        "the job's totals are the ledger's": (
            (job["calls"], job["tokens"]) == (calls.total(), tokens.total())
        ),
        # A lost call may never have been sent, and is charged at its worst case.
        "the ledger has every request, and no other but lost ones": (
            calls.total() - calls["lost"] <= seen["requests"] <= calls.total()
        ),
        "the ledger has every token, and no other but lost ones": (
            tokens.total() - tokens["lost"] <= seen["total_tokens"] <= tokens.total()
        ),
        f"work went on within {LONGEST_STALL} s": ordeal.stall <= LONGEST_STALL,
        f"at most {MOST_REPEATED} times the calls in flight were paid again": (
            seen["repeats"] <= MOST_REPEATED * ordeal.in_flight
        ),
    }


def rates(options: argparse.Namespace) -> Checks:
    """The stand-in refuses requests above a rate. It has no limit on tokens."""
    cases: dict[str, tuple[dict[str, Any], str, int]] = {
        "AGENCY_RPM": ({"rpm": 60 * REQUESTS_A_SECOND}, "answered", REQUESTS_A_SECOND),
        "AGENCY_TPM": ({"tpm": 60 * TOKENS_A_SECOND}, "total_tokens", TOKENS_A_SECOND),
        "no limit set": ({}, "answered", REQUESTS_A_SECOND),
    }
    checks = {}
    for name, (settings, counted, limit) in cases.items():
        refuses_above = 0 if "tpm" in settings else REQUESTS_A_SECOND
        with stand_in(latency=200, rps=refuses_above) as model, bench(model, **settings) as on:
            job = on.agency("run", TEAM, on.documents(range(options.documents)))
            seen = Counter(model.stats())
        used = seen[counted] / seen["busy_seconds"] / limit
        refused = seen["rate_limited"] / seen["requests"]
        print(
            f"{name}: {used:.1%} of the limit used, {refused:.2%} of {seen['requests']:,} refused"
        )
        checks[f"{name}: every input is done"] = job["done"] == options.documents
        if settings:
            checks[f"{name}: at least {LEAST_USED:.0%} used"] = used >= LEAST_USED
            checks[f"{name}: under {MOST_REFUSED:.0%} refused"] = refused < MOST_REFUSED
    return checks


def main() -> None:
    scenarios = {"crashes": (crashes, 2000), "rates": (rates, 300)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenario", nargs="?", choices=scenarios, default="crashes")
    parser.add_argument("--documents", type=int, help="2,000 for crashes, 300 for rates")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--gap", type=float, default=20, help="mean seconds between faults")
    parser.add_argument("--latency", type=float, default=500, help="mean ms a reply, in crashes")
    options = parser.parse_args()
    scenario, documents = scenarios[options.scenario]
    options.documents = options.documents or documents
    checks = scenario(options)
    for check, holds in checks.items():
        print(f"{'ok' if holds else 'FAIL':<6}{check}")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
