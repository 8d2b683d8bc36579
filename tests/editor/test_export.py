"""One small collection, as the progress screen, the archives, `check` and `audit` tell of it."""

import json
import shutil
import zipfile

import pytest

from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.editor.progress import Progress
from binvqa.evaluation.audit import audit_data
from binvqa.storage import locate
from tests.editor.support import open_desk
from tests.support import call, editing, present, unpack


@pytest.fixture
def collected(desk, person):
    """Four val tasks: confirmed by two votes to one, failed by none to three, without votes, and not possible."""
    questions = [question for question in desk.source.worklist() if question.split == "val"]
    desk.store.set_worklist(questions[:5])
    maker = person("maker")
    for sides in (("target", "target", "answer"), ("answer",) * 3, ()):
        done = maker.complete()
        for number, side in enumerate(sides):
            assert person(f"voter {number}").vote(done[side]) == done["task"]
    maker.next()
    maker.post("edit/impossible")
    maker.next()
    maker.act("flip", object=0)  # a draft, which is not exported
    return questions[:4]


def export(capsys, data, store, dest):
    return call(capsys, "export", "--data", data, "--store", store, dest)


def annotations(folder):
    with zipfile.ZipFile(folder / "Annotations_Binary_Val2017_abstract_v002.zip") as archive:
        listed = json.loads(archive.read("abstract_v002_val2017_annotations.json"))["annotations"]
    return {annotation["question_id"]: annotation for annotation in listed}


def test_progress(collected, client):
    figures = client.get("/api/progress").json()
    assert figures["outcomes"] == {"confirmed": 1, "failed": 1, "voting": 1, "impossible": 1, "todo": 1}
    assert (figures["votes"], figures["as_intended"], figures["agreement"]) == (6, 33.33, 66.67)
    assert figures["people"][:2] == [
        {"name": "maker", "edits": 3, "votes": 0},
        {"name": "voter 0", "edits": 0, "votes": 2},
    ]
    assert [(its["split"], its["rows"], its["without_opposite"]) for its in figures["splits"]] == [
        ("train", 0, None),
        ("val", 7, 42.86),
    ]


def test_the_archives_hold_the_originals_the_edits_and_the_votes(collected, unbalanced, store, tmp_path, capsys):
    code, out = export(capsys, unbalanced, store, tmp_path / "set")
    assert code == 0
    assert "val: 4 originals, 3 with a complement (1 confirmed by the votes so far, 1 failed, 1 without votes)" in out
    found = annotations(tmp_path / "set")
    ids = [question.question_id for question in collected]
    assert found.keys() == {*ids, *(COMPLEMENT + id_ for id_ in ids[:3])}
    confirmed, failed, unvoted = (found[COMPLEMENT + id_] for id_ in ids[:3])
    answers = [its["multiple_choice_answer"] for its in (confirmed, failed, unvoted)]
    assert answers == [collected[0].target, collected[1].answer, collected[2].target]
    assert [(its["voted"], sum(its["tally"].values())) for its in (confirmed, failed, unvoted)] == [
        (True, 3),
        (True, 3),
        (False, 0),
    ]
    assert [its["answer"] for its in failed["answers"]] == [collected[1].answer] * 3
    assert "maker" not in json.dumps(found)

    with zipfile.ZipFile(tmp_path / "set/scene_json_abstract_v002_binary_val2017.zip") as archive:
        scenes = {int(name[-17:-5]): json.loads(archive.read(name)) for name in archive.namelist()[:-1]}
    before, after = present(scenes[collected[0].image_id]), present(scenes[COMPLEMENT + ids[0]])
    assert (after[0]["flip"], after[1:]) == (1 - before[0]["flip"], before[1:])


def test_check_and_audit_read_the_export(collected, client, unbalanced, store, tmp_path, capsys):
    export(capsys, unbalanced, store, tmp_path / "set")
    code, out = call(capsys, "check", "--data", tmp_path / "set")
    assert code == 0
    assert "The data is generated" in out
    assert "1 balanced val complements have no votes" in out
    (audit,), shown = audit_data(locate(tmp_path / "set"), False), client.get("/api/progress").json()["splits"][1]
    assert (audit.pairs, audit.true_pairs, audit.unchecked_pairs) == (3, 1, 1)
    assert (audit.yes_share, audit.unbalanced_share) == (shown["yes"], shown["without_opposite"])


def test_work_goes_on_when_the_export_lies_in_the_data(collected, client, unbalanced, store, tmp_path, capsys):
    before = client.get("/api/progress").json()
    data = shutil.copytree(unbalanced, tmp_path / "data")
    export(capsys, data, store, data / "balanced")
    assert call(capsys, "check", "--data", data)[0] == 0
    desk = open_desk(data, store)
    assert Progress(desk.source, desk.voting).figures()["splits"] == before["splits"]
    export(capsys, data, store, tmp_path / "again")
    assert annotations(tmp_path / "again") == annotations(data / "balanced")


def test_data_with_majority_answers_only_stays_so(collected, unbalanced, store, tmp_path, capsys):
    data = unpack(unbalanced, tmp_path / "data")
    with editing(data, "*val2015_annotations.json") as content:
        for annotation in content["annotations"]:
            del annotation["answers"]
    export(capsys, data, store, tmp_path / "set")
    (audit,) = audit_data(locate(tmp_path / "set"), False)
    assert (audit.metric, audit.questions, audit.true_pairs, audit.unchecked_pairs) == ("exact_match", 7, 1, 1)


def test_an_original_that_has_changed_stops_the_export(collected, unbalanced, store, tmp_path, capsys):
    data = unpack(unbalanced, tmp_path / "data")
    with editing(data, f"*_{collected[0].image_id:012}.json") as scene:
        present(scene)[-1]["present"] = False
    assert "is not the one that was edited" in export(capsys, data, store, tmp_path / "set")[0]
    assert not (tmp_path / "set").exists()


def test_an_export_replaces_nothing(collected, unbalanced, store, capsys):
    assert "not empty" in export(capsys, unbalanced, store, unbalanced)[0]


def test_nothing_to_export(desk, unbalanced, store, tmp_path, capsys):
    assert "no task is finished yet" in export(capsys, unbalanced, store, tmp_path / "set")[0]
    assert "no such store" in export(capsys, unbalanced, tmp_path / "typo", tmp_path / "set")[0]
    assert not (tmp_path / "typo").exists()
