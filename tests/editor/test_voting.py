import pytest

from binvqa.editor.voting import majority
from tests.editor.support import HOLD_SECONDS


def test_a_ballot_tells_only_the_question_and_the_new_scene(person):
    done = person("maker").complete()
    ballot = person("voter").post("vote/next")
    assert ballot.pop("picture").partition(">")[2] == done["picture"].partition(">")[2]  # all but the viewBox
    assert ballot == {key: done[key] for key in ("task", "question", "notice")}


def test_nobody_who_knows_the_intended_answer_votes(person):
    skipper = person("skipper")
    task = skipper.next()["task"]
    skipper.post("edit/skip")
    assert person("maker").complete()["task"] == task
    for name in ("maker", " MAKER", "skipper"):
        assert person(name).vote("yes") is None
        assert person(name).send("vote/cast", task=task, vote="yes").status_code == 409


@pytest.mark.parametrize(("vote", "counted"), [("yes", 1), ("skip", 0)])
def test_nobody_votes_twice(client, person, vote, counted):
    person("maker").complete()
    task = person("voter").vote(vote)
    assert person("Voter").vote("no") is None
    assert person("voter").send("vote/cast", task=task, vote="no").status_code == 409
    assert client.get("/api/progress").json()["votes"] == counted


def test_a_scene_gets_the_votes_wanted_and_no_more(client, person, clock):
    task = person("maker").complete()["task"]
    assert [person(name).post("vote/next")["task"] for name in "aabcd"] == [task] * 4 + [None]
    person("a").vote("yes"), person("b").vote("yes")
    clock.now += HOLD_SECONDS + 1  # c has gone away
    assert person("d").vote("no") == task
    assert person("c").send("vote/cast", task=task, vote="no").status_code == 409
    assert person("c").vote("no") is None
    assert client.get("/api/progress").json()["votes"] == 3


@pytest.mark.parametrize(
    ("yes", "no", "maybe", "answer"),
    [(0, 0, 0, "yes"), (6, 4, 0, "yes"), (5, 5, 0, "no"), (4, 3, 3, "yes"), (4, 2, 4, "maybe"), (0, 1, 0, "no")],
)
def test_the_majority_when_yes_was_intended(yes, no, maybe, answer):
    assert majority({"yes": yes, "no": no, "maybe": maybe}, "yes") == answer
