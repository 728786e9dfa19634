"""Whether Postgres, Redis and the local pages answer. The trouble is told free of secrets."""

import http.client
import re
from contextlib import closing

from agency.errors import AgencyError
from agency.settings import Settings

TIMEOUT_SECONDS = 5
_NEXT = "Start the server, or correct the URL."


def require(settings: Settings, *, with_broker: bool = True) -> None:
    """Raises if one of the user's own servers cannot be used."""
    database, broker = settings.database_url, with_broker and settings.broker_url
    if database and (trouble := database_trouble(database.get_secret_value())):
        raise AgencyError(f"Cannot use the database in AGENCY_DATABASE_URL: {trouble}\n{_NEXT}")
    if broker and (trouble := broker_trouble(broker.get_secret_value())):
        raise AgencyError(f"Cannot use the Redis in AGENCY_BROKER_URL: {trouble}\n{_NEXT}")


def give_up(tries: int) -> None:
    """For a System whose work comes round again. The first failure may be a stale connection."""
    if tries > 1:
        raise AgencyError("Postgres is not answering.")


def database_trouble(url: str) -> str | None:
    import psycopg

    try:
        # SQLAlchemy's spelling, postgresql+psycopg://, is not one that libpq knows.
        plain = "postgresql://" + url.partition("://")[2]
        psycopg.connect(plain, connect_timeout=TIMEOUT_SECONDS).close()
    except psycopg.ProgrammingError:
        return "it is not a URL such as postgresql://user:password@host/database"
    except psycopg.Error as error:
        return _without_password(error, url)
    return None


def broker_trouble(url: str) -> str | None:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        with redis.Redis.from_url(
            url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        ) as client:
            client.ping()
    except (ValueError, TypeError):  # An option that redis-py does not know is a TypeError.
        return "it is not a URL such as redis://:password@host:6379/0"
    except redis.RedisError as error:
        return _without_password(error, url)
    return None


def local_page_answers(port: int, path: str, status: int = http.HTTPStatus.OK) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, TIMEOUT_SECONDS)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == status
    except (OSError, http.client.HTTPException):
        return False


def _without_password(error: Exception, url: str) -> str:
    message = str(error).partition("\n")[0]
    # Not urlsplit, which misreads a password that holds a character it should have escaped.
    password = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
    for piece in filter(None, re.split("[@/?#]", password)):
        message = message.replace(piece, "***")
    return message
