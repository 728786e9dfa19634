"""The kinds of role, and a turn in two halves with the model's call between them."""

from dataclasses import replace
from itertools import accumulate

from agency.flow.outcomes import Malformed, Outcome, Reviewed, Wrote
from agency.flow.records import Entry
from agency.models.bad_reply import BadReply
from agency.models.request import Request
from agency.roles import aggregator, by_code, planner, reviewer, worker
from agency.roles.brief import Ask, Brief, RoleKind, one_line
from agency.roles.fields import aggregator as field_aggregator
from agency.roles.fields import worker as field_worker
from agency.roles.source import BETWEEN_PARTS
from agency.teams import plugins
from agency.teams.parts import Kind
from agency.teams.team import CODE_ROLES, Team

_BUILT_IN = {k.queue: k for k in (planner.KIND, worker.KIND, reviewer.KIND, aggregator.KIND)}
_WITH_A_SCHEMA = {k.queue: k for k in (field_worker.KIND, field_aggregator.KIND)}


def kind_of(team: Team, name: str) -> RoleKind:
    role = team.roles[name]
    if team.builds_software:
        from agency.roles import software  # With git's library, which other teams can do without.

        return software.KINDS[role.kind]
    if role.plugin:
        added: RoleKind = plugins.plugin(plugins.KINDS, role.plugin)
        return added
    return (_WITH_A_SCHEMA if role.output else _BUILT_IN)[role.kind]


def prepare(brief: Brief) -> Ask | Outcome:
    """The call that the turn needs, or its outcome if it needs none."""
    if brief.card.turn in CODE_ROLES:
        return by_code.TURNS[brief.card.turn](brief)
    return kind_of(brief.cast.team, brief.card.turn).prepare(brief)


def request(brief: Brief, ask: Ask) -> Request:
    parts, lasting = brief.source.parts(ask.prompt), None
    if ask.lasting is not None:
        kept = parts[: sum(map(bool, ask.prompt[: ask.lasting]))]
        lasting = tuple(accumulate(map(len, kept), lambda end, n: end + len(BETWEEN_PARTS) + n))
    return brief.cast.request(brief.card, BETWEEN_PARTS.join(parts), ask.form, lasting)


def conclude(
    brief: Brief, ask: Ask, request: Request, text: str, cut_off: bool = False
) -> tuple[Outcome, list[Entry]]:
    """The outcome of a reply, and the notes that it leaves on the blackboard."""
    try:
        reply = request.schema.parse(text, cut_off)
    except BadReply as error:
        return Malformed(str(error)), []
    card, outcome = brief.card, ask.conclude(reply)
    if isinstance(outcome, Malformed):
        return outcome, []
    if isinstance(outcome, Wrote) and card.kind == Kind.WORKER and not brief.role.output:
        outcome = _wary_of_scans(brief, outcome)

    shared, private = ([one_line(reply.get(key, ""))] for key in ("card_note", "private_note"))
    if reply.get("publish"):
        known = {entry.value for entry in brief.entries if entry.scope == "card"}
        earlier = [entry.value for entry in brief.entries if entry.scope == "private"]
        shared += [note for note in earlier + private if note not in known]
    if isinstance(outcome, Reviewed) and outcome.comments:
        # Remembering its objections keeps a reviewer from asking for the opposite next round.
        asked = " ".join(comment.text for comment in outcome.comments)
        private.append(f"In round {card.round} you asked for: {asked}")
    entries = [Entry(card.id, "card", card.turn, note) for note in shared if note]
    return outcome, entries + [Entry(card.id, "private", card.turn, n) for n in private if n]


def _wary_of_scans(brief: Brief, wrote: Wrote) -> Wrote:
    """A quote cannot vouch for text that OCR may have misread."""
    unsure = brief.source.is_unsure
    if not (texts := [p.text for p in wrote.note.points if any(map(unsure, p.spans))]):
        return wrote
    listed = "; ".join(f'"{text}"' for text in texts)
    objection = f"The scan may have been misread. Compare with the page: {listed}"
    return replace(wrote, note=replace(wrote.note, objections=[*wrote.note.objections, objection]))
