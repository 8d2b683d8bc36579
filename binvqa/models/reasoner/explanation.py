"""Why the reasoner answers as it does: the steps of its likeliest reading, with the objects that each one finds."""

from typing import Any

import numpy as np

from binvqa.language.english import MANY
from binvqa.models.reasoner.executor import Execution, Outcome
from binvqa.models.reasoner.programs import CERTAIN, FALSE, TRUE, Operation, Step, negation
from binvqa.models.reasoner.vocabulary import Vocabulary

_DIFFERENCES = {(1, MANY): "more {} than {}", (-MANY, -1): "fewer {} than {}", (0, 0): "as many {} as {}"}


class Explanation:
    """Of an execution on one row."""

    def __init__(self, execution: Execution, outcome: Outcome) -> None:
        self.execution, self.outcome, self.questions = execution, outcome, execution.questions
        self.steps = self.questions.steps.steps
        self.program = int(self.questions.program[outcome.candidates[0, 0]])

    def text(self, reference: int) -> str:
        step = self.steps[reference // 2]
        if reference in (TRUE, FALSE):
            return "anything" if reference == TRUE else "nothing"
        if step.operation == Operation.AND:
            if self._is_choice(reference):
                return f"({' or '.join(self.text(negation(given)) for given in step.inputs)})"
            text = f"({' and '.join(map(self.text, step.inputs))})"
        elif step.operation == Operation.TEST and step.test:
            text = " ".join(step.test.words)
        elif step.operation == Operation.CLOSER:
            text = "closer to {} than to {}".format(*map(self.text, step.inputs))
        else:
            link = " ".join(step.link or ("there is",))
            text = f"[{'not ' if step.operation == Operation.UNRELATED else ''}{link} {self._counted(reference, step)}]"
        return f"not {text}" if reference % 2 else text

    def _is_choice(self, reference: int) -> bool:
        return reference % 2 == 1 and any(given % 2 for given in self.steps[reference // 2].inputs)

    def _counted(self, reference: int, step: Step) -> str:
        things = self.text(step.inputs[0])
        if step.operation == Operation.VARIETY and step.test:
            things = f"{step.test.words[0]} among {things}"
        elif step.inputs[1] != FALSE:
            return _DIFFERENCES[step.low, step.high].format(things, self.text(step.inputs[1]))
        run = np.searchsorted(self.execution.step, reference // 2)
        high = step.high if step.bounded == CERTAIN or self.execution.bounded[run] > 0.5 else MANY
        if step.low == high:
            return f"exactly {high} {things}" if high else f"no {things}"
        if high == MANY:
            return f"at least {step.low} {things}"
        return f"{step.low} to {high} {things}"

    def _chances(self, reference: int) -> np.ndarray:
        values = self.execution.value(np.zeros(1, np.int64), np.array([reference]))[0]
        return values.numpy()

    def _is_claim(self, reference: int) -> bool:
        """Whether it is true or false of the whole scene, rather than of each object."""
        step = self.steps[reference // 2]
        if step.operation == Operation.AND:
            return all(map(self._is_claim, step.inputs))
        return step.operation in (Operation.COUNT, Operation.VARIETY) and not step.link

    def _found(self, reference: int) -> list[int]:
        return np.flatnonzero(self._chances(reference) * self.execution.real[0].numpy() > 0.5).tolist()

    def _in_order(self, reference: int) -> list[int]:
        """The steps that lead to this one. Those of an "or" are stored negated, and are shown as they were said."""
        inputs = [given for given in self.steps[reference // 2].inputs if given > FALSE]
        is_choice = self.steps[reference // 2].operation == Operation.AND and self._is_choice(reference)
        earlier = [found for given in inputs for found in self._in_order(negation(given) if is_choice else given)]
        return list(dict.fromkeys([*earlier, reference]))

    def described(self, vocabulary: Vocabulary) -> dict[str, Any]:
        words, named = self.questions.words[0], self.questions.named
        unknown = {
            w.lemma: w.text for w in words if not (vocabulary.is_known(w.lemma) or w.lemma in named or w.text.isdigit())
        }
        scenes, steps, marked = self.execution.inputs.objects.scenes, [], list[int]()
        for reference in self._in_order(self.program):
            step: dict[str, Any] = {"step": self.text(reference)}
            test = self.steps[reference // 2].test
            if self._is_claim(reference):
                step["probability"] = round(float(self._chances(reference)[0]), 3)
            elif test and unknown.keys() & test.words:
                step["unknown"] = True
            else:
                found = self._found(reference)
                step["objects"] = ["{} at {:.0f}, {:.0f}".format(scenes.label[i], *scenes.position[i]) for i in found]
                if test and test.words[0] in named and reference % 2 == 0:
                    marked += found
            steps.append(step)
        return {
            "reading": self.text(self.program),
            "steps": steps,
            "scene_decides": round(float((self.outcome.weight * self.outcome.trust).sum()), 3),
            "read_as": {word.typed: word.lemma for word in words if word.typed},
            "unknown_words": list(unknown.values()),
            "marked": list(dict.fromkeys(marked)),
        }
