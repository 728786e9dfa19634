"""Agency beside LangGraph and DBOS on the reviewed digest, in one sitting.

uv run python -m benchmarks.speed
"""

import argparse
import json
import subprocess
import time
from statistics import median
from typing import Any

import psutil

from agency.local.stack import Need
from benchmarks.harness import HERE, TEAM, bench, stand_in
from benchmarks.peers.workload import CALLS_PER_DOCUMENT, WARM_UP

IN_FLIGHT = 256
SCENARIOS = {  # The model's latency in ms, its spread, and the number of documents.
    "overhead": (0, 0.0, 600),
    "saturation": (1000, 0.8, 1200),
}
PEERS = [(peer, client) for client in ("documented", "lean") for peer in ("langgraph", "dbos")]

Row = dict[str, Any]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    family = [each for process in processes for each in (process, *process.children())]
    return sum(sum(each.cpu_times()[:4]) for each in family)


def run_agency(scenario: str, documents: int) -> Row:
    """Through the command line, from files on disk to notes on disk."""
    latency, spread, _ = SCENARIOS[scenario]
    with stand_in(latency=latency, spread=spread) as model, bench(model, in_flight=IN_FLIGHT) as on:
        on.agency("run", TEAM, on.documents(range(WARM_UP, WARM_UP + 6)))
        folder = on.documents(range(documents))
        model.reset()
        processes = {name: on.processes(name) for name in ("worker", "postgres", "redis")}
        before = {name: cpu_seconds(each) for name, each in processes.items()}
        began = time.perf_counter()
        job = on.agency("run", TEAM, folder)
        wall, seen = time.perf_counter() - began, model.stats()
        calls = CALLS_PER_DOCUMENT * documents
        if not (job["done"] == documents and job["calls"] == seen["answered"] == calls):
            raise SystemExit(f"Wrong number of calls or of finished documents: {job} {seen}")
        return {
            "calls_per_second": round(calls / seen["busy_seconds"], 1),
            "wall_seconds": round(wall, 2),
            "peak_in_flight": seen["peak_in_flight"],
            "rss_mb": sum(each.memory_info().rss for each in processes["worker"]) // 2**20,
        } | {
            f"{name}_cpu_ms_per_call": round(1000 * (cpu_seconds(each) - before[name]) / calls, 3)
            for name, each in processes.items()
        }


def run_peer(peer: str, client: str, scenario: str, documents: int) -> Row:
    """On the same Postgres build and settings, in an environment of its own."""
    folder = HERE / "peers"
    with stand_in() as model, bench(model, Need.DATABASE) as on:
        assert on.settings.database_url
        command = ["uv", "run", "--quiet", "--isolated", "--no-project"]
        command += ["--with-requirements", "requirements.txt", "python", "compare.py", peer]
        command += [f"--client={client}", f"--scenario={scenario}", f"--documents={documents}"]
        database = {"PEERS_DATABASE_URL": on.settings.database_url.get_secret_value()}
        printed = subprocess.check_output(command, cwd=folder, env=on.environment | database)
    return dict(json.loads(printed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", choices=SCENARIOS, default="overhead")
    parser.add_argument("--documents", type=int, help="default: the scenario's")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    documents = options.documents or SCENARIOS[options.scenario][2]
    peers = PEERS if options.scenario == "overhead" else [("bare", "lean")]

    rates: dict[str, list[float]] = {}

    def record(name: str, row: Row) -> None:
        print(json.dumps({"name": name} | row), flush=True)
        rates.setdefault(name, []).append(row["calls_per_second"])

    for _ in range(options.runs):
        record("agency", run_agency(options.scenario, documents))
        for peer, client in [] if options.alone else peers:
            record(f"{peer}, {client}", run_peer(peer, client, options.scenario, documents))
    print(f"\n{'median of ' + str(options.runs):<24}{'calls/s':>9}{'Agency is':>12}")
    for name, measured in rates.items():
        ratio = median(rates["agency"]) / median(measured)
        print(f"{name:<24}{median(measured):>9,.0f}{ratio:>11.2f}x")


if __name__ == "__main__":
    main()
