"""Agency beside LangGraph, DBOS and bare asyncio on the reviewed digest, in one sitting.

uv run python -m benchmarks.speed [SCENARIO...]
"""

import argparse
import json
import subprocess
import time
from statistics import median
from typing import Any

from agency import Client
from agency.local.stack import Need
from agency.settings import load_settings
from benchmarks.harness import HERE, TEAM, Bench, StandIn, bench, cpu_seconds, stand_in
from benchmarks.peers.workload import (
    CALLS_IN_A_ROW,
    CALLS_PER_DOCUMENT,
    SCENARIOS,
    WARM_UP,
    peak_rss_mb,
)

DOCUMENTED = [("langgraph", "documented"), ("dbos", "documented")]
LEAN = [("langgraph", "lean"), ("dbos", "lean")]
BARE = [("bare", "lean")]
CONTESTS = {  # By scenario: the peers, the runs, and the figures that are compared.
    "overhead": (DOCUMENTED + LEAN, 3, ["calls_per_second"]),
    "saturation": (BARE + DOCUMENTED, 1, ["calls_per_second", "peak_rss_mb"]),
    "crowd": (BARE, 1, ["calls_per_second"]),
    "single": (DOCUMENTED + LEAN, 1, ["overhead_ms"]),
}
TUNINGS = [  # Documents open at once, and connections for each process.
    f"--window={window} --pool={pool}"
    for window, pool in [(16, 10), (64, 3), (64, 10), (64, 30), (256, 10)]
]

Row = dict[str, Any]


def run_agency(scenario: str, documents: int) -> Row:
    latency, spread, _, _, in_flight = SCENARIOS[scenario]
    with stand_in(latency=latency, spread=spread) as model, bench(model, in_flight=in_flight) as on:
        on.agency("run", TEAM, on.documents(range(WARM_UP, WARM_UP + 6)))
        model.reset()
        if scenario == "single":
            row = {"overhead_ms": round(one_by_one(on, documents) - CALLS_IN_A_ROW * latency, 1)}
        else:
            row = all_at_once(on, model, documents)
        if (seen := model.stats())["answered"] != CALLS_PER_DOCUMENT * documents:
            raise SystemExit(f"Wrong number of calls: {seen}")
        return row


def one_by_one(on: Bench, documents: int) -> float:
    """The median milliseconds of a job of one document. As with the peers, a program runs it."""
    files, seconds = sorted(on.documents(range(documents)).iterdir()), []
    with Client(load_settings(on.environment, on.folder / "agency.toml")) as client:
        for file in files:
            began = time.perf_counter()
            [result] = client.submit(TEAM, [file]).stream()
            seconds.append(time.perf_counter() - began)
            if result.status != "done":
                raise SystemExit(f"A document was not finished: {result}")
    return 1000 * median(seconds)


def all_at_once(on: Bench, model: StandIn, documents: int) -> Row:
    """Through the command line, from files on disk to notes on disk."""
    folder, calls = on.documents(range(documents)), CALLS_PER_DOCUMENT * documents
    processes = {name: on.processes(name) for name in ("worker", "postgres", "redis")}
    before = {name: cpu_seconds(each) for name, each in processes.items()}
    began = time.perf_counter()
    job = on.agency("run", TEAM, folder)
    wall, seen = time.perf_counter() - began, model.stats()
    if (job["done"], job["calls"]) != (documents, calls):
        raise SystemExit(f"Wrong number of calls or of finished documents: {job}")
    return {
        "calls_per_second": round(calls / seen["busy_seconds"], 1),
        "wall_seconds": round(wall, 2),
        "peak_in_flight": seen["peak_in_flight"],
        "peak_rss_mb": round(sum(peak_rss_mb(each.pid) for each in processes["worker"])),
    } | {
        f"{name}_cpu_ms_per_call": round(1000 * (cpu_seconds(each) - before[name]) / calls, 3)
        for name, each in processes.items()
    }


def run_peer(peer: str, client: str, scenario: str, documents: int, tuning: str = "") -> Row:
    """On the same Postgres build and settings, in an environment of its own."""
    folder = HERE / "peers"
    with stand_in() as model, bench(model, Need.DATABASE) as on:
        assert on.settings.database_url
        command = ["uv", "run", "--quiet", "--isolated", "--no-project"]
        command += ["--with-requirements", "requirements.txt", "python", "compare.py", peer]
        command += [f"--client={client}", f"--scenario={scenario}", f"--documents={documents}"]
        command += ["--processes=1"] * (scenario == "single") + tuning.split()
        database = {"PEERS_DATABASE_URL": on.settings.database_url.get_secret_value()}
        printed = subprocess.check_output(command, cwd=folder, env=on.environment | database)
    return dict(json.loads(printed))


def best_tuning(peer: str, documents: int) -> str:
    """One run for each of TUNINGS, with the lean client, which leaves the engine most to do."""
    rows = {tuning: run_peer(peer, "lean", "overhead", documents, tuning) for tuning in TUNINGS}
    for row in rows.values():
        print(json.dumps({"name": "tuning"} | row), flush=True)
    return max(TUNINGS, key=lambda tuning: rows[tuning]["calls_per_second"])


def contest(scenario: str, options: argparse.Namespace) -> list[str]:
    """Prints each run as it ends, and returns the lines of the summary."""
    peers, runs, figures = CONTESTS[scenario]
    documents = options.documents or SCENARIOS[scenario].documents
    peers = [] if options.alone else peers
    tuned = sorted({peer for peer, _ in peers}) if scenario == "overhead" else []
    tunings = {peer: best_tuning(peer, documents) for peer in tuned}
    rows: dict[str, list[Row]] = {}

    def record(name: str, row: Row) -> None:
        print(json.dumps({"name": name, "scenario": scenario} | row), flush=True)
        rows.setdefault(name, []).append(row)

    for _ in range(runs := options.runs or runs):
        record("agency", run_agency(scenario, documents))
        for peer, client in peers:
            row = run_peer(peer, client, scenario, documents, tunings.get(peer, ""))
            record(f"{peer}, {client}", row)
    lines = []
    for figure in figures:
        medians = {name: median(row[figure] for row in each) for name, each in rows.items()}
        lines.append(f"\n{f'{scenario}, median of {runs}':<26}{figure:>17}{'Agency is':>12}")
        for name, value in medians.items():
            lines.append(f"{name:<26}{value:>17,.0f}{medians['agency'] / value:>11.2f}x")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", help=f"default: {', '.join(CONTESTS)}")
    parser.add_argument("--documents", type=int, help="default: the scenario's")
    parser.add_argument("--runs", type=int, help="default: the scenario's")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - CONTESTS.keys():
        parser.error(f"no such scenario: {', '.join(unknown)}")
    summaries = [contest(scenario, options) for scenario in options.scenarios or CONTESTS]
    print("\n".join(line for summary in summaries for line in summary))


if __name__ == "__main__":
    main()
