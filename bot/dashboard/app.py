"""The dashboard's routes. All only read, and none imports pandas or torch: see `slow`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import Connection
from starlette.exceptions import HTTPException

from bot.dashboard import lists, pages
from bot.dashboard.gauges import exposition
from bot.dashboard.overview import overview_page
from bot.dashboard.slow import Part, SlowParts
from bot.ledger.database import open_ledger
from bot.ledger.timetable import health
from bot.service.lock import is_running
from config.errors import BookError, KetfolioError, LedgerError
from config.home import Home
from config.settings import Settings
from market.clock import Clock
from reports.document import Page, Section, Text
from reports.html import ASSETS, served_page

_MENU = {"Overview": "/", "Decisions": "/decisions", "Orders": "/orders", "Policies": "/policies"}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(home: Home, settings: Settings, clock: Clock, names: Sequence[str] = ()) -> FastAPI:
    """It answers only to loopback names, `names` and those allowed in the settings.

    Otherwise a web page could point its own name at this machine and read the books.
    """
    app = FastAPI(openapi_url=None)
    allowed = [*_LOOPBACK, *names, *settings.dashboard.allowed_hosts]
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed, www_redirect=False)
    app.middleware("http")(_add_headers)
    for failure in (KetfolioError, HTTPException, RequestValidationError):
        app.add_exception_handler(failure, _explain)
    app.include_router(_pages(home, settings, clock))
    app.state.slow = SlowParts(home)
    app.include_router(_for_machines(home, clock, app.state.slow))
    return app


def _pages(home: Home, settings: Settings, clock: Clock) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def overview() -> Response:
        with _reading(home) as db:
            return _html(overview_page(db, settings, clock.now(), is_running(home)), "Overview")

    @router.get("/books/{name}")
    def book(name: str) -> Response:
        with _reading(home) as db:
            return _html(pages.book_page(db, name))

    @router.get("/decisions")
    def decisions(form: Annotated[lists.Form, Query()]) -> Response:
        with _reading(home) as db:
            return _html(lists.decisions_page(db, form), "Decisions")

    @router.get("/decisions/{book}/{day}")
    def decision(book: str, day: date) -> Response:
        with _reading(home) as db:
            return _html(pages.one_decision_page(db, book, day, settings.label), "Decisions")

    @router.get("/orders")
    def orders(form: Annotated[lists.Form, Query()]) -> Response:
        with _reading(home) as db:
            return _html(lists.orders_page(db, form), "Orders")

    @router.get("/policies")
    def policies() -> Response:
        return _html(pages.policies_page(), "Policies")

    @router.get("/policies/{name}")
    def policy(name: str) -> Response:
        return _html(pages.policy_page(name), "Policies")

    return router


def _for_machines(home: Home, clock: Clock, slow: SlowParts) -> APIRouter:
    router = APIRouter()

    @router.get("/parts/{part}")
    def part(
        part: Part, name: Annotated[str, Query(max_length=64)] = "", day: date | None = None
    ) -> Response:
        return HTMLResponse(slow.gzipped(part, name, day), headers={"Content-Encoding": "gzip"})

    @router.get("/static/{name}")
    def asset(name: str) -> Response:
        if name not in ASSETS:
            raise HTTPException(404)
        return FileResponse(ASSETS[name], headers={"Cache-Control": "max-age=3600"})

    @router.api_route("/healthz", methods=["GET", "HEAD"])
    def healthz() -> Response:
        try:
            with _reading(home) as db:
                problems = health(db, clock.now()).problems
        except LedgerError as error:
            problems = [str(error)]
        return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)

    @router.get("/metrics")
    def metrics() -> Response:
        with _reading(home) as db:
            text = exposition(db, clock.now(), is_running(home))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    return router


@contextmanager
def _reading(home: Home) -> Iterator[Connection]:
    """Opened for each request, because `restore` may replace the file."""
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        yield db


def _html(page: Page, current: str = "", status: int = 200) -> Response:
    menu = [Text(name, "plain" if name == current else "quiet", to) for name, to in _MENU.items()]
    return HTMLResponse(served_page(page, menu), status)


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=status):
            said = "There is no such page." if status == 404 else "The dashboard only reads."
        case RequestValidationError():
            wrong = ", ".join(str(problem["loc"][-1]) for problem in error.errors())
            status, said = 400, f"This is not valid: {wrong}. Dates are written as 2024-12-31."
        case _:
            statuses: dict[type, int] = {BookError: 404, LedgerError: 503}
            status, said = statuses.get(type(error), 400), str(error)
    return _html(Page("Cannot show that", [Section("", [Text(said)])]), status=status)


async def _add_headers(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response
