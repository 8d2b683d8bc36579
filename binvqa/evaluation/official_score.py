"""`binvqa score`: an official results file against its annotations."""

from collections import Counter, defaultdict
from typing import Any

import msgspec

from binvqa.datasets.entries import list_entries
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.vqa.catalog import records, survey
from binvqa.datasets.readers.vqa.questions import Annotation, Id
from binvqa.errors import DataError
from binvqa.evaluation.accuracy import VOTES_FOR_FULL_MARKS, accuracy
from binvqa.evaluation.metrics import EXACT, VQA
from binvqa.evaluation.normalise import normalise, trim
from binvqa.progress import say
from binvqa.storage import Location
from binvqa.storage.formats import from_json

MAX_RESULTS_BYTES = 256 * 2**20  # answers to all of VQA v2 take under 100 MB


class Result(msgspec.Struct, gc=False):
    question_id: Id
    answer: str | int  # a count may have been saved as a number


def score_file(annotations: Location, results: Location, answer_type: str | None = None) -> dict[str, Any]:
    """Percentages, rounded as the official script rounds them. With `answer_type`, other questions do not count."""
    with results.open() as file:
        if (size := file.seek(0, 2)) > MAX_RESULTS_BYTES:
            raise DataError(f"{results}: {size:,} bytes; the limit for a results file is {MAX_RESULTS_BYTES:,}")
    everything = _read_annotations(annotations)
    if not everything:
        raise DataError(f"{annotations}: has no annotations")
    types = {annotation.answer_type for annotation in everything.values()}
    wanted = {kind for kind in types if not answer_type or _letters(kind) == _letters(answer_type)}
    if not wanted:
        raise DataError(
            f"{annotations}: has no annotations of answer type {answer_type}; it has {format_examples(sorted(types))}"
        )
    labels = {id_: a for id_, a in everything.items() if a.answer_type in wanted}
    if 0 < sum(not a.answers for a in labels.values()) < len(labels):
        bare = [id_ for id_, a in labels.items() if not a.answers]
        raise DataError(
            f"{annotations}: {len(bare):,} annotations lack the `answers` that the others have: {format_examples(bare)}"
        )
    given = from_json(results.read(), list[Result], results)
    answers = {result.question_id: str(result.answer) for result in given}
    _check_ids(results, [result.question_id for result in given], labels, everything)

    scores = {id_: accuracy(answers[id_], a.given, a.multiple_choice_answer) for id_, a in labels.items()}
    _explain_zeros(results, {id_: trim(answers[id_]) for id_, score in scores.items() if not score}, labels)
    _explain_ceiling(annotations, labels)

    def by(field: str) -> dict[str, float]:
        groups = defaultdict(list)
        for id_, annotation in labels.items():
            groups[getattr(annotation, field).lower()].append(scores[id_])
        return {name: _percent(values) for name, values in sorted(groups.items())}

    return {
        "metric": VQA if next(iter(labels.values())).answers else EXACT,
        "overall": _percent(list(scores.values())),
        "perAnswerType": by("answer_type"),
        "perQuestionType": by("question_type"),
        "perQuestion": {id_: round(100 * score, 2) for id_, score in sorted(scores.items())},
    }


def _letters(answer_type: str) -> str:
    """The same for yes/no, Yes-No and yes_no."""
    return "".join(filter(str.isalnum, answer_type.lower()))


def _explain_zeros(results: Location, zeros: dict[int, str], labels: dict[int, Annotation]) -> None:
    """Names the answers that score 0 for their form rather than their meaning."""
    causes = defaultdict(list)
    for id_, answer in zeros.items():
        label = labels[id_]
        if accuracy(answer.lower(), label.given, label.multiple_choice_answer):
            cause = 'only for their capitals. The official metric does not fold case when all voters agree: write "yes"'
            causes[f'{cause} and "no", and all else in lower case'].append(id_)
        elif label.answer_type.lower() == "yes/no":
            if answer.lower() not in ("yes", "no"):
                cause = 'because they answer a yes/no question with something other than exactly "yes" or "no"'
                cure = "judge them with `binvqa compare`, which reads all of these, or write the bare word"
                causes[f"{cause}. The official metric reads no sentence, full stop or 1/0: {cure}"].append(id_)
        elif accuracy(normalise(answer), label.given, label.multiple_choice_answer):
            cause = "only for punctuation, an article or a number word, which the official metric keeps when all voters"
            causes[f"{cause} agree: write the bare word, and numbers in digits"].append(id_)
    for cause, ids in causes.items():
        spellings = list(dict.fromkeys(repr(zeros[id_][:40]) for id_ in ids))
        say(
            f"{results}: {len(ids):,} answers score 0 {cause} "
            f"({format_examples(spellings)}; question_id {format_examples(ids)})."
        )


def _explain_ceiling(annotations: Location, labels: dict[int, Annotation]) -> None:
    """The metric was made for ten votes. With two or three, even an answer that all voters gave loses marks."""
    if few := [id_ for id_, a in labels.items() if 1 < len(a.answers or ()) < VOTES_FOR_FULL_MARKS]:
        best = _percent([max(accuracy(vote, a.given, "") for vote in set(a.given)) for a in labels.values()])
        say(
            f"{annotations}: {len(few):,} questions have only two or three votes "
            f"(question_id {format_examples(few)}). The "
            f"official metric needs {VOTES_FOR_FULL_MARKS} equal votes for full marks, so a perfect model scores "
            f"{best:.2f} here. Without the `answers` lists, the majority answers are scored by exact match. "
            "`binvqa compare` gives that figure too."
        )


def _percent(scores: list[float]) -> float:
    # Scores are thirtieths, so rounding first makes the sum's order irrelevant; Python 2 rounds a half up.
    return round(round(100 * sum(scores) / len(scores), 9) + 1e-10, 2)


def _read_annotations(annotations: Location) -> dict[int, Annotation]:
    problems = Problems()
    entries = list_entries(annotations, problems)
    if len(entries) == 1:  # named by the user, so JSON whatever its ending
        entries = [entries[0]._replace(path=entries[0].path.removesuffix(".json") + ".json")]
    indexes = survey(entries, problems).indexes["annotations"]
    problems.raise_errors(skip_bad_rows=False)
    by_id: dict[int, Annotation] = {}
    for index in indexes:
        if conflicts := [a.question_id for a in records(index, Annotation) if by_id.setdefault(a.question_id, a) != a]:
            raise DataError(f"{index.path}: conflicting duplicates of question_id {format_examples(conflicts)}")
    return by_id


def _check_ids(results: Location, ids: list[int], labels: dict[int, Annotation], known: dict[int, Annotation]) -> None:
    counts = Counter(ids)
    faults = {
        "missing": sorted(labels.keys() - counts.keys()),
        "extra": sorted(counts.keys() - known.keys()),
        "repeated": sorted(id_ for id_, count in counts.items() if count > 1),
    }
    if lines := [
        f"{len(found):,} {fault} (question_id {format_examples(found)})" for fault, found in faults.items() if found
    ]:
        only_others = faults["missing"] and all(labels[id_].answer_type != "yes/no" for id_ in faults["missing"])
        cure = ". To score the yes/no questions alone, pass --answer-type yes/no" if only_others else ""
        raise DataError(f"{results}: {'; '.join(lines)}{cure}")
