"""The web console's static files."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from memoranda_common.errors import not_found

PREFIX = "/console"
# Memories are untrusted text, so nothing inline and nothing from another origin may run or load.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}

_files = StaticFiles(directory=Path(__file__).with_name("console"), check_dir=False)


def holds(path: str) -> bool:
    return path == PREFIX or path.startswith(f"{PREFIX}/")


async def response_to(scope: Scope) -> Response:
    try:
        response = await _files.get_response(scope["path"].removeprefix(PREFIX).lstrip("/") or "index.html", scope)
    except HTTPException:
        raise not_found("file in the console") from None
    response.headers.update(_HEADERS)
    return response
