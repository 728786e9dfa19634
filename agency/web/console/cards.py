"""Cards: a job's board, an input's plan, one card's timeline, and the blackboard."""

from collections import defaultdict
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from agency.flow.cards import card_id, card_name
from agency.jobs import trace
from agency.jobs.progress import duration
from agency.store import history, inputs, project
from agency.store.inputs import Input
from agency.store.provider_batches.batch_queue import IN_BATCH
from agency.store.reruns.twins import TWIN
from agency.store.web import boards, browsing
from agency.store.web.boards import Tile
from agency.web.access import Backend, Viewer
from agency.web.console import graph, timeline, wording
from agency.web.console.paging import ROWS, Paged
from agency.web.console.progress import OfInput, OfJob, Progress, progress_of
from agency.web.console.rendering import render

router = APIRouter()

MOST_TILES = 3000
MOST_ENTRIES = 500
MOST_NEEDS_NAMED = 4
LANES = {
    "Waiting": ("unassigned",),
    "In progress": ("in_progress", "rejected", "reopened"),
    "In review": ("in_review",),
    "For a human": ("waiting_human",),
    "Done": ("passed", "done"),
    "Failed": ("failed",),
}
_LANE_OF = {state: lane for lane, states in LANES.items() for state in states}


@dataclass(frozen=True)
class Board:
    progress: Progress
    inputs: dict[int, Input]
    tiles: dict[int, Tile]

    @property
    def lanes(self) -> dict[str, list[Tile]]:
        found = defaultdict(list)
        for tile in self.tiles.values():
            found[_LANE_OF["waiting_human" if tile.needs_human else tile.state]].append(tile)
        return {lane: found[lane] for lane in LANES}

    def waits_for(self, tile: Tile) -> str | None:
        """None if the card has ended, or a role is at work on it."""
        if tile.needs_human:
            return f"Waits for a human. {tile.reason}"
        if tile.has_ended or (tile.lease_left or 0) > 0:
            return None
        if tile.starved:
            return f"Waits for the job to be resumed. {tile.reason}"
        if tile.due_in is None:
            needs = (self.tiles[need] for need in tile.needs if need in self.tiles)
            named = [f"{n.name} ({wording.label(n.state)})" for n in needs if not n.has_ended]
            others = len(named) - MOST_NEEDS_NAMED
            told = ", ".join(named[:MOST_NEEDS_NAMED]) or "the cards that it depends on"
            return f"Waits for {told}{f' and {others:,} more' * (others > 0)}."
        if self.progress.status.state == "paused":
            return f"Waits for the job to be resumed. {self.progress.status.reason}"
        if tile.lease_left is not None:
            return "Its worker stopped answering. It waits for another to take it back."
        if tile.code == IN_BATCH:
            return f"Waits for a batch. {self.progress.status.reason or ''}"
        if tile.code == TWIN:
            return tile.reason
        if tile.due_in > 0:
            return f"Waits {duration(tile.due_in)} for another try. {tile.reason or ''}"
        return f"Waits for a worker to take it as {tile.turn}. {self.progress.status.reason or ''}"


def _board(db: Connection, progress: Progress, listed: list[Input]) -> Board:
    tiles = boards.tiles(db, [each.id for each in listed], MOST_TILES)
    return Board(progress, {each.id: each for each in listed}, {each.id: each for each in tiles})


def _most_pressing(db: Connection, job_id: str) -> list[Input]:
    """Some inputs of each status, so that a large job's board shows where its work is."""
    statuses = ("running", "gated", "needs_human", "failed", "done", "cancelled")
    pages = (browsing.inputs_page(db, job_id, browsing.Wanted(s), 0, ROWS // 2) for s in statuses)
    return [each for page in pages for each in page]


@router.get("/jobs/{job_id}/board")
def board_page(
    request: Request, account: Viewer, system: Backend, progress: OfJob, paging: Paged
) -> Response:
    is_sample = progress.status.inputs > ROWS and not any(paging.wanted)
    if is_sample:
        listed, more = system.do(_most_pressing, progress.job.id), False
    else:
        listed, more = system.do(paging.inputs, progress.job.id)
    shown = {"progress": progress, "paging": paging, "more": more, "is_sample": is_sample}
    return render(
        request, account, "board.html", board=system.do(_board, progress, listed), **shown
    )


@router.get("/jobs/{job_id}/inputs/{position}/plan")
def plan_page(
    request: Request, account: Viewer, system: Backend, progress: OfJob, listed: OfInput
) -> Response:
    board = system.do(_board, progress, [listed])
    plan = graph.laid_out(board.tiles)
    shown = {"progress": progress, "input": listed, "board": board, "plan": plan}
    return render(request, account, "plan.html", **shown)


@router.get("/cards/{name}")
def card_page(request: Request, account: Viewer, system: Backend, name: str) -> Response:
    place = system.do(history.place, card_id(name))
    progress = system.do(progress_of, place.job)
    board = system.do(_board, progress, system.do(inputs.at, place.job, [place.position]))
    story, tile = system.do(trace.trace, place.card), board.tiles.get(place.card)
    return render(
        request,
        account,
        "card.html",
        progress=progress,
        place=place,
        story=story,
        moments=timeline.moments(story["events"]),
        tile=tile,
        waits_for=tile and board.waits_for(tile),
    )


@router.get("/jobs/{job_id}/blackboard")
def blackboard_page(
    request: Request, account: Viewer, system: Backend, progress: OfJob, paging: Paged
) -> Response:
    listed, more = system.do(paging.inputs, progress.job.id)
    return render(
        request,
        account,
        "blackboard.html",
        progress=progress,
        paging=paging,
        more=more,
        project=system.do(project.frozen_in, progress.job.id),
        inputs={each.id: each for each in listed},
        entries=system.do(boards.entries, [each.id for each in listed], MOST_ENTRIES),
        most=MOST_ENTRIES,
        card_name=card_name,
    )
