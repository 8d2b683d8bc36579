"""Suggestions from a process of their own, so that loading the model and searching hold up nobody else's requests."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from functools import cache

from binvqa.drawing.instances import SceneFile
from binvqa.editor.suggest import Suggester, Suggestion
from binvqa.errors import BinvqaError
from binvqa.garbage import collect_rarely

_suggester = cache(Suggester)


def _load(run: str) -> str:
    collect_rarely()
    return _suggester(run).model


def _suggest(run: str, question: str, scene: SceneFile, answer: str) -> list[Suggestion]:
    return _suggester(run).suggest(question, scene, answer)


class SuggestingProcess:
    def __init__(self, worker: Executor, run: str) -> None:
        self._worker, self._run = worker, run
        self.loaded = worker.submit(_load, run)  # gives the model's description

    def wait(self) -> None:
        """Until the model is loaded. Raises what prevented that."""
        with _while_it_lives():
            self.loaded.result()

    def suggest(self, question: str, scene: SceneFile, answer: str) -> list[Suggestion]:
        self.wait()
        with _while_it_lives():
            return self._worker.submit(_suggest, self._run, question, scene, answer).result()


@contextmanager
def _while_it_lives() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise BinvqaError("The model's process was killed. Start the editor again to get suggestions.") from error
