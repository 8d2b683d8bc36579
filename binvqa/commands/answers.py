"""The commands that use a trained run or score its answers."""

from contextlib import nullcontext
from functools import partial
from typing import Annotated

from typer import Argument, Option

from binvqa.commands import options as o

Run = Annotated[
    str, Option("--run", "--output", help="A job's output (its newest run that suits is used), or one run's folder.")
]
Model = Annotated[
    str | None, Option(help="A row, or file.py:Class for your own. Without it: the fullest that the run has.")
]
TrainSet = Annotated[str | None, Option(help="Without it: balanced, if the run has it.")]
Variant = Annotated[str, Option(help="A value of one of the run's axes, such as pair_loss=0.0.")]


def ask(
    image: Annotated[str, Argument(help="A scene's JSON file, or a photo for a run of `binvqa photos`.")],
    question: Annotated[str, Argument(help="A yes/no question, or a statement.")],
    scene: Annotated[str | None, Option(help="In a file of several scenes: its id, or its place, from 1.")] = None,
    run: Run = o.RESULTS,
    model: Model = None,
    train_set: TrainSet = None,
    seed: int = 0,
    variant: Variant = "",
    picture: Annotated[str | None, Option(help="Draw what the model looked at, to a .png, .svg or .pdf file.")] = None,
) -> None:
    """Answer one question about one scene or photo, as JSON."""
    from binvqa.answering.ahead import parsing_meanwhile
    from binvqa.answering.kinds import PHOTO, kind_of_file

    kind = kind_of_file(image)
    with nullcontext() if kind == PHOTO else parsing_meanwhile(question):
        from binvqa.answering.loading import load

        trained = load(run, model, train_set, seed, variant, kind)
    o.print_json(trained.ask(image, question, picture, scene))


def predict(
    data: o.Data,
    results: Annotated[str, Option(help="The results file to write.", show_default=False)],
    split: Annotated[str, Option(help="Such as val or test.")] = "test",
    balanced: Annotated[bool, Option("--balanced", help="The balanced set's split.")] = False,
    run: Run = o.RESULTS,
    model: Model = None,
    train_set: TrainSet = None,
    seed: int = 0,
    variant: Variant = "",
    column_map: o.Map = None,
    skip_bad_rows: o.SkipBadRows = False,
) -> None:
    """Write an official results file for the yes/no questions of a split."""
    from binvqa.answering.loading import load
    from binvqa.answering.split import predict_split
    from binvqa.datasets.description import Part
    from binvqa.datasets.readers.column_aliases import parse_column_map
    from binvqa.datasets.split_names import normalize_split_name
    from binvqa.storage import locate
    from binvqa.storage.formats import to_json
    from binvqa.storage.outputs import write_output

    file, part = locate(results), Part("balanced" if balanced else "unbalanced", normalize_split_name(split))
    chosen = partial(load, run, model, train_set, seed, variant)
    answers, whose = predict_split(chosen, locate(data), part, parse_column_map(column_map or []), skip_bad_rows)
    write_output(file, to_json(answers, indent=0), [locate(data)])
    print(f"Wrote {len(answers):,} answers of {whose} to {file}")


def score(
    annotations: Annotated[str, Option(help="An annotations file, or its zip.", show_default=False)],
    results: Annotated[str, Option(help="A JSON list of question_id and answer.", show_default=False)],
    answer_type: Annotated[str | None, Option(help="Score only these questions, such as yes/no.")] = None,
    as_json: o.Json = False,
) -> None:
    """Score a results file by the official VQA metric."""
    from binvqa.evaluation.official_score import score_file
    from binvqa.storage import locate

    scores = score_file(locate(annotations), locate(results), answer_type)
    if as_json:
        o.print_json(scores)
        return
    if scores["metric"] == "exact_match":
        print(f"Overall: {scores['overall']:.2f} (exact match: the annotations have only majority answers)")
    else:
        print(f"Overall: {scores['overall']:.2f}\nFigures are VQA accuracy, in percent.")
    for title, key in (("By answer type", "perAnswerType"), ("By question type", "perQuestionType")):
        print(f"\n{title}", *(f"{value:7.2f}  {name}" for name, value in scores[key].items()), sep="\n")
