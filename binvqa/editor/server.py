"""`binvqa edit`: opens the data and the store, and serves the editor until it is stopped."""

import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

import uvicorn

from binvqa.drawing.painter import Painter
from binvqa.editor.app import ART_URL, create_app
from binvqa.editor.database import Database
from binvqa.editor.desk import Desk
from binvqa.editor.guard import is_loopback
from binvqa.editor.source import Source
from binvqa.editor.store import Store
from binvqa.editor.voting import Voting
from binvqa.errors import BinvqaError
from binvqa.processes import worker_pool
from binvqa.progress import say
from binvqa.storage import locate

if TYPE_CHECKING:
    from binvqa.editor.suggest_process import SuggestingProcess

MIN_TOKEN_CHARACTERS = 16
_STOP_SECONDS = 3  # for the requests in progress


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    token: str | None

    def listen(self) -> socket.socket:
        if not self.token and not is_loopback(self.host):
            raise BinvqaError(
                f"--host {self.host!r} lets other machines in, so it needs a token: "
                "set BINVQA_TOKEN, for example to what `openssl rand -hex 16` prints"
            )
        if self.token and len(self.token) < MIN_TOKEN_CHARACTERS:
            raise BinvqaError(f"the token is too easy to guess: give it at least {MIN_TOKEN_CHARACTERS} characters")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise BinvqaError(f"cannot listen there: {error.strerror}; choose another --port or --host") from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each reply's body waits for 40 ms
        return listener

    def url(self, listener: socket.socket) -> str:
        host, port = listener.getsockname()[:2]
        host = socket.gethostname() if host in ("0.0.0.0", "::") else self.host
        query = f"?token={quote(self.token, safe='')}" if self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def serve(
    data: str,
    store: str,
    address: Address,
    *,
    run: str | None,
    art: str | None,
    votes: int,
    hold_minutes: float,
    skip_bad_rows: bool,
) -> None:
    with address.listen() as listener, _suggesting(run) as suggester:  # the model loads while the data is read
        painter, source = Painter(art, ART_URL), Source(locate(data), skip_bad_rows)
        voting = Voting(Store(Database(store, create=True), 60 * hold_minutes), votes)
        app = create_app(Desk(source, voting, painter, suggester), address.token)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=_STOP_SECONDS)
        server = uvicorn.Server(config)
        print(address.url(listener), flush=True)
        say("Open that address in a browser. Every action is stored at once, so Ctrl-C loses nothing.")
        if suggester:
            suggester.loaded.add_done_callback(partial(_on_loaded, server))
        server.run([listener])
        if suggester and suggester.loaded.done():
            suggester.wait()  # raises what stopped the server


@contextmanager
def _suggesting(run: str | None) -> "Iterator[SuggestingProcess | None]":
    if not run:
        yield None
        return
    if not locate(run).children():
        raise BinvqaError(f"--run {run}: no such folder, or nothing in it")
    with worker_pool(1) as worker:
        from binvqa.editor.suggest_process import SuggestingProcess

        yield SuggestingProcess(worker, run)


def _on_loaded(server: uvicorn.Server, loaded: Future[str]) -> None:
    """People can edit while the model loads. If it cannot be loaded, the editor stops and says why."""
    if loaded.exception():
        server.should_exit = True
    else:
        say(f"Suggestions come from {loaded.result()}.")
