"""The papers' analyses besides their main tables, with their own figures where the data is theirs."""

from binvqa.evaluation.published import why_not_official
from binvqa.report.tables import Table, by_type, grid_table, table_of
from binvqa.runs.record import DataSummary, Results

_PAPER = "the paper"
_BALANCE = {"unbalanced": (92.65, None, None), "balanced": (20.48, 5.93, 14.55)}  # Yin and Yang, section 3.2
_ANALYSIS = (86.3, 95.0, 79.2, 81.06)  # section 5.4, trained and tested on the unbalanced set
_BLIND = ("blind-q", "blind-tuple", "blind-q+tuple")
_WINS = {  # figures 28 to 31 of the second paper, and what its section 5.2.2 says of them
    "retrieval models": (("nlor", "nlor-m", "nlor-c", "nlor-mc", "nlor-3b"), "about 65"),
    "saliency models": (("sal", "sal-m", "nlor-sal", "nlor-3b-sal"), "60"),
    "nlor-m alone": (("nlor-m",), "41.5"),
    "nlor-sal alone": (("nlor-sal",), "50.8"),
    "weighed alone": (("weighed",), ""),
}


def _shares(*shares: float | None) -> list[str]:
    return ["" if share is None else f"{share:.2f}" for share in shares]


def balance_table(results: Results, data: DataSummary) -> list[Table]:
    """The paper's shares need no votes, so they stand beside any test set that has the official rows."""
    description, lines = data.description, []
    for found in results.balance:
        shares = _shares(found.unbalanced, found.without_complement, found.in_failed_pair)
        lines.append([found.test, f"{found.n:,}", *shares])
        official = description.official_rows.get(description.part_of(found.test))
        if found.test in _BALANCE and not data.generated and found.n == official:
            lines.append([f"{found.test}, in {_PAPER}", f"{official:,}", *_shares(*_BALANCE[found.test])])
    header = ["Test set", "n", "No opposite", "In no pair", "Pair agrees"]
    note = (
        "percentage of questions for which no scene has the opposite answer, because they are in no pair or group, or "
        "because its answers agree"
    )
    if len(lines) > len(results.balance):
        note += ". The paper's shares are shown for a set that has the official number of rows"
    return table_of(results, "Section 3.2: balance", note, header, lines)


def analysis_table(results: Results, data: DataSummary) -> list[Table]:
    header = ["Trained on", "Tested on", "n", "Tuples right", "Objects right", "Automatic", "Corrected"]
    lines = [
        [a.train, a.test, f"{a.n:,}", *_shares(a.tuples_right, a.aligned_right, a.automatic, a.corrected)]
        for a in results.analysis
    ]
    if (test := data.description.language_test) and not why_not_official(data):
        lines.append([test, f"{test}, in {_PAPER}", "", *_shares(*_ANALYSIS)])
    note = "q+tuple+a-img on the rows with corrections, before and after them; objects count where the tuple is right"
    return table_of(results, "Section 5.4: corrected tuples and alignments", note, header, lines, keys=2)


def language_table(results: Results, data: DataSummary) -> list[Table]:
    blind = [row for row in results.rows if row.model in _BLIND and not row.variant]
    blind = [row for row in blind if row.train == row.test == data.description.language_test]
    return grid_table(results, data, "Section 5.5: the two language features", blind)


def wins_table(results: Results, data: DataSummary) -> list[Table]:
    types, lines = list(by_type(results.by_question_type).values()), []
    for group, (rivals, paper) in _WINS.items():
        models = ("baseline", *rivals)
        if types and set(models) <= types[0].keys():
            best = [[model for model in models if means[model] == max(means[m] for m in models)] for means in types]
            winners = [found[0] if len(found) == 1 else "tie" for found in best]
            shares = ", ".join(f"{name} {100 * winners.count(name) / len(types):.0f}%" for name in (*models, "tie"))
            ahead = sum("baseline" not in found for found in best)
            lines.append([group, shares, f"{100 * ahead / len(types):.1f}", paper])
    header = ["Baseline against", "Wins", "Baseline beaten", "Paper"]
    if why_not_official(data):
        header, lines = header[:-1], [line[:-1] for line in lines]
    note = f"share of the {len(types)} question types on which each model's mean is highest; no test of significance"
    return table_of(results, "Figures 28–31: wins by question type", note, header, lines, keys=2)
