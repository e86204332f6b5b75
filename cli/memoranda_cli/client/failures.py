"""Why a command failed, as a line on stderr and an exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from memoranda_cli.client.output import printable


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    NOT_FOUND = 3
    DENIED = 4
    CONFLICT = 5
    UNAVAILABLE = 6


_EXIT_BY_HTTP_STATUS = {
    **dict.fromkeys((400, 413), Exit.BAD_INPUT),
    **dict.fromkeys((401, 403), Exit.DENIED),
    404: Exit.NOT_FOUND,
    **dict.fromkeys((409, 412, 422), Exit.CONFLICT),
    **dict.fromkeys((429, 502, 503, 504), Exit.UNAVAILABLE),
}


class Failure(click.ClickException):
    def __init__(self, message: str, status: Exit = Exit.FAILED) -> None:
        super().__init__(printable(message, lines=True))
        self.exit_code = self.status = status  # type: ignore[misc]


class Refusal(Failure):
    """A problem that the API answered with."""

    def __init__(self, http_status: int, code: str, detail: str) -> None:
        super().__init__(f"{detail} ({code})", _EXIT_BY_HTTP_STATUS.get(http_status, Exit.FAILED))
        self.code, self.detail = code, detail


@contextmanager
def using_file(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly on it
    except OSError as error:
        raise Failure(f"{name}: {error.strerror}.") from None
