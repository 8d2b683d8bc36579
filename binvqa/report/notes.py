"""What a reader must know before trusting a run's numbers."""

from binvqa import grid
from binvqa.datasets.description import UNSPLIT, Description, describe_set
from binvqa.evaluation.published import miscounts, why_not_official
from binvqa.evaluation.verdict import describe_bias
from binvqa.report.tables import set_name
from binvqa.runs.record import Results, Run

_METRICS = {"vqa_accuracy": "VQA accuracy", "exact_match": "exact match"}


def headline(results: Results, description: Description) -> list[str]:
    """How much of the best score needs no image."""

    def is_blind(model: str) -> bool:
        return model in results.blind or grid.is_blind(model)

    lines = []
    for test in description.test_sets:
        own = [row for row in results.rows if row.train == test.train and not row.variant]
        rows = {row.model: row for row in own if row.test == test.name}
        blind = [model for model in rows if is_blind(model) and model != "prior"]
        if not blind:
            continue
        name = describe_set(set_name(test, description), results.generated)
        guesser = rows[blind[-1]]  # the grid lists the fullest last
        line = f"On {name}, by {_METRICS[guesser.metric]}, the question alone ({guesser.model}) scores "
        if "prior" in rows:
            line += f"{guesser.mean:.1f}, against {rows['prior'].mean:.1f} for the prior, which is a constant answer"
        else:
            line += f"{guesser.mean:.1f}, against {results.constant[test.name]:.1f} for the best constant answer"
        best = max((row for model, row in rows.items() if not is_blind(model)), key=lambda r: r.mean, default=None)
        lines.append(line + (f"; the best model that sees, {best.model}, scores {best.mean:.1f}." if best else "."))
        for whole in (
            other for other in description.tests if other.part == test.part and other.scores in ("pairs", "groups")
        ):
            if means := {row.model: row.mean for row in own if row.test == whole.name}:
                lines[-1] += f" The question alone gets {means[guesser.model]:.1f}% of the {whole.scores} wholly right"
                lines[-1] += f", and {best.model} {means[best.model]:.1f}%." if best else "."
    metrics = {row.test: row.metric for row in results.rows}
    for bias in (bias for bias in results.bias if bias.test in metrics):
        lines += describe_bias([bias], metrics[bias.test], describe_set(bias.test, results.generated))
    return lines


def notes(run: Run, results: Results) -> list[str]:
    data, description, seeds = run.inputs, run.inputs.description, len(results.rows[0].per_seed)
    lines, over = [], description.resampled
    if description.trains:  # else nothing was trained here
        lines.append(f"Preset {run.preset}. Substitutions: {'; '.join(_substitutions(run)) or 'none'}.")
        over += f" and {seeds} seeds" if seeds > 1 else " and one seed, so without the spread between seeds"
    if description.published and (reason := why_not_official(data)):
        lines.append(f"The paper's figures are not shown, because {reason}.")
    else:
        for part, (rows, official) in miscounts(data).items():
            lines.append(f"The paper's figures are for {official:,} {part} rows; this data has {rows:,}.")
    lines.append(f"Percentages, with 95% intervals over {over}.")
    counts = ", ".join(f"{part} {count:,}" for part, count in data.rows.items())
    tested = " and ".join(dict.fromkeys(test.part.split for test in description.tests))
    is_unsplit = tested == UNSPLIT
    lines.append(f"Rows: {data.rows[UNSPLIT]:,}." if is_unsplit else f"Rows: {counts}; models are tested on {tested}.")
    if description.prior_note and any(row.model == "prior" for row in results.rows):
        lines.append(f"Our prior is fitted to each training set. {description.prior_note}")
    lines += [f"Left out {what}." for what in data.left_out]
    lines += [f"Skipped {count:,} {reason}." for reason, count in data.dropped.items()]
    for train, ways in data.aligned_by.items():
        found = {way: count for way, count in sorted(ways.items(), reverse=True) if way != "no phrase"}
        shares = (
            ", ".join(f"{way} {100 * n / sum(found.values()):.1f}%" for way, n in found.items()) or "there are none"
        )
        lines.append(f"Test phrases, as aligned after training on the {train} set: {shares}.")
    return lines + data.notes


def _substitutions(run: Run) -> list[str]:
    settings, tuned = run.settings, run.preset != "paper"
    if run.inputs.description.photos:
        used = run.encoders.get("", {})
        applies = {
            f"{settings['retriever']} for EdgeBoxes and SCRC": "retriever" in used,
            "learned saliency for Liu et al.'s": "saliency" in used and settings["saliency"] == "learned",
            f"one pass of {settings['encoder']} for VGG on each crop": bool(used.get("encoder", {}).get("side")),
            "a smaller network on pretrained word vectors": settings["photo_network"] == "small",
            "AdamW for RMSprop": tuned and not settings["optimizer"],
        }
    else:
        applies = {
            "spaCy for the Stanford parser and Hunpos": True,
            f"{run.inputs.vectors} vectors for word2vec GoogleNews": settings["vectors"] != "word2vec",
            "signed mutual information": settings["alignment"] == "signed",
            "mutual information by question, not by co-occurrence": settings["alignment"] != "cooccurrence",
            "AdamW for SGD": tuned and not settings["optimizer"],
        }
    return [f"{name} = {value}" for name, value in run.departures.items()] + [text for text in applies if applies[text]]


def changes(run: Run) -> tuple[str, list[str]]:
    """A heading and its lines."""
    if not run.previous:
        return "Changes", ["This is the first run here."]
    lines = run.changes or ["None: same inputs and settings, and no cell moved."]
    if not run.accepted:
        lines = ["This run is rejected for its drops: latest.json still points at the last good run.", *lines]
    return f"Changes since {run.previous}", lines
