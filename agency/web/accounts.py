"""Who may come in: passwords, sessions and tokens."""

import hashlib
import re
import secrets
import unicodedata
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.store.web import accounts
from agency.store.web.accounts import LEVELS, Kind, Level
from agency.web.refusal import Refusal

SHORTEST_PASSWORD = 8
SESSION = timedelta(days=7)
WINDOW = timedelta(minutes=5)
MOST_FAILURES = 5
"""In one window, for one name from one address."""
MOST_FAILURES_IN_ALL = 50
"""For one name from any address, and for any name from one address."""

_hasher = PasswordHasher()
_hashing = BoundedSemaphore(2)  # Each hash takes 64 MB.


@dataclass(frozen=True)
class Account:
    name: str
    level: Level
    csrf_token: str = field(repr=False)

    def may(self, level: Level) -> bool:
        return LEVELS.index(self.level) >= LEVELS.index(level)


def add(system: System, name: str, level: Level, password: str) -> bool:
    """False if the name is taken."""
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", _plain(name)):
        raise AgencyError("A name has up to 64 letters, digits and . @ + - _ and no spaces.")
    return system.do(accounts.add, _plain(name), level, _hashed(password))


def existing(system: System, name: str) -> str:
    """The name as it is stored."""
    if not system.do(accounts.password_hash, _plain(name)):
        raise AgencyError(f"There is no account {name!r}. `agency account list` shows them.")
    return _plain(name)


def set_password(system: System, name: str, password: str) -> None:
    system.do(accounts.set_password, name, _hashed(password))


def new_token(system: System, name: str, lasts: timedelta | None = None) -> str:
    token = f"agency_{secrets.token_urlsafe()}"
    system.do(accounts.grant, name, "token", _digest(token), lasts)
    return token


def sign_in(system: System, name: str, password: str, address: str) -> str:
    """The secret of a new session."""
    name = _plain(name)
    limits = {
        _digest(f"both {address} {name}"): MOST_FAILURES,
        _digest(f"name {name}"): MOST_FAILURES_IN_ALL,
        _digest(f"address {address}"): MOST_FAILURES_IN_ALL,
    }

    def count(db: Connection) -> None:
        """Before the check, so that guesses sent at once are all counted."""
        counts = accounts.count_attempt(db, list(limits), WINDOW)
        if any(counts[source] > most for source, most in limits.items()):
            message = f"Too many failed sign-ins. Try again in {WINDOW.seconds // 60} minutes."
            raise Refusal(429, "too_many_attempts", message, {"Retry-After": str(WINDOW.seconds)})

    system.do(count)
    stored, secret = system.do(accounts.password_hash, name), secrets.token_urlsafe()
    message = "The name or the password is wrong. `agency account password NAME` sets a new one."
    wrong = Refusal(401, "wrong_password", message)
    try:
        with _hashing:
            _hasher.verify(stored or _decoy(), _composed(password))
    except VerificationError:
        raise wrong from None

    def begin(db: Connection) -> None:
        if accounts.password_hash(db, name) != stored:  # It changed during the check.
            raise wrong
        accounts.take_back_attempt(db, list(limits))
        accounts.grant(db, name, "session", _digest(secret), SESSION)

    system.do(begin)
    return secret


def sign_out(system: System, secret: str) -> None:
    system.do(accounts.revoke, _digest(secret))


def holder(system: System, kind: Kind, secret: str) -> Account | None:
    found = system.do(accounts.holder, kind, _digest(secret))
    return Account(*found, csrf_token=_digest(f"csrf {secret}")) if found else None


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise AgencyError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return _hasher.hash(_composed(password))


@cache
def _decoy() -> str:
    """So that an unknown name takes as long to refuse as a wrong password."""
    return _hasher.hash(secrets.token_urlsafe())


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _composed(text: str) -> str:
    """Keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", text)


def _plain(name: str) -> str:
    return _composed(name).strip().lower()
