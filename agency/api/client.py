"""The way in for Python programs."""

from typing import Any, Self, TypeVar, Unpack, overload

from pydantic import BaseModel

from agency.api.event_loop import off_the_loop
from agency.api.job import Job, set_going
from agency.api.options import Name, Names, Options, PlainSchema, submission
from agency.api.sessions import Sessions
from agency.jobs import status
from agency.jobs.output.lines import Json
from agency.jobs.status import Status
from agency.jobs.submitting import submit
from agency.jobs.submitting.asking import estimate_of
from agency.jobs.submitting.estimate import Estimate
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.setup import check_startable
from agency.jobs.submitting.submission import Submission, order_for
from agency.local.stack import with_local_model
from agency.settings import Settings, load_settings

Record = TypeVar("Record", bound=BaseModel)


class Client:
    """Uses the stack that is up, or starts one and stops it on `close` or when the program ends.

    With `keep`, a stack that it starts stays up, as after `run --detach`. Without `settings`, they
    come from `agency.toml` and the `AGENCY_*` variables.
    """

    def __init__(self, settings: Settings | None = None, *, keep: bool = False) -> None:
        given = settings or load_settings()
        home = given.home.expanduser().resolve()
        self._sessions = Sessions(given.model_copy(update={"home": home}), keep)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """If that stops the stack, unfinished jobs are paused, and `wait` later resumes them."""
        self._sessions.end()

    @overload
    def submit(
        self, team: Name, inputs: Names = (), *, schema: type[Record], **options: Unpack[Options]
    ) -> Job[Record]: ...

    @overload
    def submit(
        self,
        team: Name,
        inputs: Names = (),
        *,
        schema: PlainSchema | None = None,
        **options: Unpack[Options],
    ) -> Job[Json]: ...

    def submit(
        self,
        team: Name,
        inputs: Names = (),
        *,
        schema: type[BaseModel] | PlainSchema | None = None,
        **options: Unpack[Options],
    ) -> Job[Any]:
        """Start a job on files, folders or globs. It returns once they have all been stored."""
        asked = submission(team, inputs, schema, options)
        order = self._order(asked)
        check_startable(order, self._sessions.settings)
        system = self._sessions.working().system
        job = off_the_loop(lambda: submit.create(system, order, asked.ceilings, asked.out))
        set_going(self._sessions, system, job)
        return Job(self._sessions, job.id, schema if isinstance(schema, type) else None)

    def estimate(
        self,
        team: Name,
        inputs: Names = (),
        *,
        schema: type[BaseModel] | PlainSchema | None = None,
        **options: Unpack[Options],
    ) -> Estimate:
        """The calls, tokens and cost of the same `submit`, without rework. It calls no model."""
        order = self._order(submission(team, inputs, schema, options))
        return off_the_loop(lambda: estimate_of(order, with_local_model(self._sessions.settings)))

    @overload
    def job(self, job_id: str, schema: type[Record]) -> Job[Record]: ...

    @overload
    def job(self, job_id: str) -> Job[Json]: ...

    def job(self, job_id: str, schema: type[BaseModel] | None = None) -> Job[Any]:
        """An earlier job, however it was started."""
        return Job(self._sessions, self._sessions.stored().summary(job_id).id, schema)

    def jobs(self, most: int = 20) -> list[Status]:
        """The newest first."""
        return self._sessions.stored().system.do(status.recent, most)

    def _order(self, asked: Submission) -> Order:
        stored = self._sessions.settings.has_stored
        return order_for(asked, self._sessions.stored().system if stored else None)
