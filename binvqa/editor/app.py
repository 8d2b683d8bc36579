"""The editor's HTTP interface. Whatever changes the store, or hands out a task, is a POST."""

from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from binvqa.editor import actions, guard, views
from binvqa.editor.desk import Desk
from binvqa.editor.progress import Progress
from binvqa.editor.store import Claim, Conflict
from binvqa.editor.views import View
from binvqa.editor.voting import Vote
from binvqa.errors import BinvqaError, StorageError

ART_URL = "art"
_ART_HEADERS = {"Cache-Control": "private, max-age=3600"}  # else the scene flickers at each action
Count = Annotated[int, Field(ge=0, lt=2**63)]


class Person(BaseModel):
    name: str


class OfTask(Person):
    task: Count


class Claimed(OfTask):
    revision: Count

    @property
    def claim(self) -> Claim:
        return Claim(self.name, self.task, self.revision)


class Acting(Claimed):
    action: actions.Action


class Pointing(Claimed):
    action: actions.Point


class Choosing(Claimed):
    action: actions.OnObject


class Voted(OfTask):
    vote: Vote


def create_app(desk: Desk, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its documentation pages would load scripts from the internet
    progress = Progress(desk.source, desk.voting)
    _guard(app, token)
    _edit_routes(app, desk)

    @app.get("/api/setup")
    def setup() -> View:
        return {"generated": desk.source.generated, "suggests": desk.suggester is not None}

    @app.get("/api/palette")
    @cache
    def palette(park: bool) -> list[View]:
        return views.palette(park, desk.painter)

    @app.post("/api/vote/next")
    def next_ballot(body: Person) -> View:
        return desk.next_ballot(body.name)

    @app.post("/api/vote/cast")
    def cast(body: Voted) -> None:
        desk.voting.cast(body.name, body.task, body.vote)

    @app.get("/api/progress")
    def figures() -> View:
        return progress.figures()

    @app.get(f"/{ART_URL}/{{path:path}}")
    def art(path: str) -> Response:
        file = desk.painter.art.file(path) if desk.painter.art else None
        return FileResponse(file, headers=_ART_HEADERS) if file else guard.error(404, "The art has no such picture.")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _edit_routes(app: FastAPI, desk: Desk) -> None:
    @app.post("/api/edit/next")
    def next_task(body: Person) -> View:
        return desk.next_task(body.name)

    @app.post("/api/edit/act")
    def act(body: Acting) -> View:
        return desk.act(body.claim, body.action)

    @app.post("/api/edit/preview")
    def preview(body: Pointing) -> View:
        return desk.preview(body.claim, body.action)

    @app.post("/api/edit/choices")
    def choices(body: Choosing) -> View:
        return desk.choices(body.claim, body.action)

    @app.post("/api/edit/suggest")
    def suggest(body: Claimed) -> list[View]:
        return desk.suggest(body.claim)

    @app.post("/api/edit/submit")
    def submit(body: Claimed) -> None:
        desk.submit(body.claim)

    @app.post("/api/edit/impossible")
    def impossible(body: Claimed) -> None:
        desk.store.call_impossible(body.claim)

    @app.post("/api/edit/skip")
    def skip(body: Claimed) -> None:
        desk.store.skip(body.claim)

    @app.post("/api/edit/take-back")
    def take_back(body: OfTask) -> None:
        desk.store.take_back(body.name, body.task)

    @app.post("/api/edit/forget-skips")
    def forget_skips(body: Person) -> None:
        desk.store.forget_skips(body.name)


def _guard(app: FastAPI, token: str | None) -> None:
    @app.middleware("http")
    async def guarded(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = guard.refusal(request, token) or await answer(request)
        response.headers.update(guard.HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    @app.exception_handler(BinvqaError)
    def refused(_: Request, error: BinvqaError) -> Response:
        if isinstance(error, StorageError):
            return guard.error(503, str(error))
        return guard.error(409 if isinstance(error, Conflict) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return guard.error(422, f"{first['loc'][-1]!a}: {first['msg']}")
