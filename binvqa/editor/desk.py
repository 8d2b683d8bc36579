"""The editor's work, apart from HTTP: hands out tasks, applies and checks each action, and says what to show."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from binvqa.datasets.scene import content_key
from binvqa.drawing import instances
from binvqa.drawing.instances import Instance, SceneFile
from binvqa.drawing.painter import Painter
from binvqa.editor import actions, views
from binvqa.editor.changes import list_changes
from binvqa.editor.source import Question, Source
from binvqa.editor.store import Claim, Draft, Step, Store
from binvqa.editor.views import View
from binvqa.editor.voting import Voting
from binvqa.errors import BinvqaError, DataError
from binvqa.progress import say
from binvqa.storage.formats import from_json

if TYPE_CHECKING:
    from binvqa.editor.suggest import Suggestion
    from binvqa.editor.suggest_process import SuggestingProcess

_REMEMBERED = 256  # scenes and sets of suggestions: far more than there are people at work


class Original(NamedTuple):
    file: SceneFile  # with its present objects only
    objects: list[Instance]
    park: bool
    key: str


def read_original(source: Source, question: Question) -> Original:
    content, scene = source.scene(question)
    whole = from_json(content, dict, f"scene {question.image_id}")
    file = instances.with_present(whole, instances.present(whole))
    return Original(file, instances.present(file), scene.park, content_key(scene))


class Desk:
    def __init__(
        self, source: Source, voting: Voting, painter: Painter, suggester: "SuggestingProcess | None" = None
    ) -> None:
        self.source, self.voting, self.painter, self.suggester = source, voting, painter, suggester
        self.store: Store = voting.store
        self._original = lru_cache(_REMEMBERED)(lambda question: read_original(source, question))
        self._suggestions = lru_cache(_REMEMBERED)(self._search)
        source.require(self.store.begun(), self.store.database.path)
        self.store.set_worklist(source.worklist())

    def next_task(self, name: str) -> View:
        while draft := self.store.take(name):
            try:
                original = self._original(draft.question)
            except DataError as error:
                if draft.step:  # the file was sound when the work began, and the work must not be lost
                    raise
                say(f"Question {draft.question.question_id} is left out: {error}")
                self.store.set_aside(draft.task)
                continue
            view = self._view(draft, None)
            return view | {
                "question": draft.question.text,
                "answer": draft.question.answer,
                "target": draft.question.target,
                "park": original.park,
                "original": self.painter.scene(original.file) if draft.step else view["picture"],
                "area": self.painter.view(original.file)._asdict(),
                "notice": self.painter.notice(original.file),
            }
        return {"task": None, "skipped": self.store.skipped(name)}

    def _now(self, draft: Draft) -> tuple[Original, Step]:
        original = self._original(draft.question)
        return original, draft.step or Step(original.objects, suggested=False)

    def _view(self, draft: Draft, selected: int | None) -> View:
        original, step = self._now(draft)
        return {
            "task": draft.task,
            "revision": draft.revision,
            "picture": self.painter.scene(instances.with_present(original.file, step.objects)),
            "objects": [views.object_view(item, original.park, self.painter) for item in step.objects],
            "selected": selected,
            "changes": list_changes(original.objects, step.objects),
            "can": {"undo": draft.can_undo, "redo": draft.can_redo},
        }

    def act(self, claim: Claim, action: actions.Action) -> View:
        if action.kind in ("undo", "redo"):
            return self._view(self.store.travel(claim, -1 if action.kind == "undo" else 1), None)
        draft = self.store.draft(claim)
        original, step = self._now(draft)
        if isinstance(action, actions.History):
            objects, selected, suggested = original.objects, None, False
        elif isinstance(action, actions.Accept):
            objects, selected, suggested = self._suggested(draft.question, action.suggestion), None, True
        else:
            (objects, selected), suggested = action.apply(step.objects, original.park), step.suggested
        file = instances.with_present(original.file, objects)
        instances.read_file(file)  # raises for whatever a scene file may not hold
        if (objects := instances.present(file)) != step.objects:
            draft = self.store.add_step(claim, Step(objects, suggested))
        return self._view(draft, selected)

    def preview(self, claim: Claim, action: actions.Point) -> View:
        """A person while a limb is being dragged. Nothing is stored."""
        original, step = self._now(self.store.draft(claim))
        person = action.changed(action.item(step.objects), original.park)
        picture = self.painter.object(person, original.park, data_index=action.object)
        return views.object_view(person, original.park, self.painter) | {"picture": picture}

    def choices(self, claim: Claim, which: actions.OnObject) -> View:
        original, step = self._now(self.store.draft(claim))
        return views.choices(which.item(step.objects), original.park, self.painter)

    def submit(self, claim: Claim) -> None:
        original, step = self._now(self.store.draft(claim))
        scene = instances.read_file(instances.with_present(original.file, step.objects))
        if not list_changes(original.objects, step.objects) or content_key(scene) == original.key:
            raise BinvqaError("The scene is unchanged. Edit it, or choose Not possible or Skip.")
        self.store.finish(claim, original.key)

    def _search(self, question: Question) -> "list[Suggestion]":
        if not self.suggester:
            raise BinvqaError("Suggestions need a trained model: start the editor with --run.")
        return self.suggester.suggest(question.text, self._original(question).file, question.target)

    def _suggested(self, question: Question, number: int) -> list[Instance]:
        if number >= len(found := self._suggestions(question)):
            raise BinvqaError("There is no such suggestion.")
        return instances.present(found[number].scene)

    def suggest(self, claim: Claim) -> list[View]:
        found = self._suggestions(self.store.draft(claim).question)
        return [{"picture": self.painter.scene(one.scene, whole=True), "changes": one.changes} for one in found]

    def next_ballot(self, name: str) -> View:
        """It holds nothing that tells the intended answer, the original or the maker."""
        if not (ballot := self.voting.take(name)):
            return {"task": None}
        file = instances.with_present(self._original(ballot.question).file, ballot.step.objects)
        picture, notice = self.painter.scene(file, whole=True), self.painter.notice(file)
        return {"task": ballot.task, "question": ballot.question.text, "picture": picture, "notice": notice}
