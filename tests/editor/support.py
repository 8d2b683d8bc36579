"""An editor in this process or in its own, and people who use it."""

import select
import shutil
from contextlib import contextmanager
from dataclasses import dataclass

from binvqa.drawing.painter import Painter
from binvqa.editor.database import Database
from binvqa.editor.desk import Desk
from binvqa.editor.source import Source
from binvqa.editor.store import Store
from binvqa.editor.voting import Voting
from binvqa.storage import locate
from tests.support import start

HOLD_SECONDS = 60


@dataclass
class Clock:
    now: float = 0

    def __call__(self):
        return self.now


def without_balanced_sets(data, folder):
    return shutil.copytree(data, folder, ignore=shutil.ignore_patterns("*[Bb]inary*"))


def open_desk(data, store, votes=3, clock=None, art=None, suggester=None):
    source = data if isinstance(data, Source) else Source(locate(data))
    voting = Voting(Store(Database(str(store), create=True), HOLD_SECONDS, clock or Clock()), votes)
    return Desk(source, voting, Painter(art, "art"), suggester)


@contextmanager
def serving(*arguments):
    """Yields the address that `binvqa edit` prints. At the end it is killed, with no chance to tidy up."""
    process = start("edit", *arguments)
    try:
        assert select.select([process.stdout], [], [], 120)[0]
        address = process.stdout.readline().strip()
        assert address, process.communicate()
        yield address
    finally:
        process.kill()
        errors = process.communicate()[1]
    assert "Traceback" not in errors, errors


class Person:
    """Does what the page does. `client` is a test client or a requests session."""

    def __init__(self, client, name, address="/"):
        self.client, self.name, self.address, self.view = client, name, address, {}

    def send(self, path, **body):
        claim = {key: self.view.get(key) for key in ("task", "revision")}
        return self.client.post(f"{self.address}api/{path}", json={"name": self.name} | claim | body)

    def post(self, path, **body):
        response = self.send(path, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def next(self):
        self.view = self.post("edit/next")
        return self.view

    def act(self, kind, **action):
        self.view |= self.post("edit/act", action={"kind": kind} | action)
        return self.view

    def complete(self):
        """Takes a task and submits a flip."""
        self.next()
        self.act("flip", object=0)
        self.post("edit/submit")
        return self.view

    def vote(self, vote):
        task = self.post("vote/next")["task"]
        if task is not None:
            self.post("vote/cast", task=task, vote=vote)
        return task
