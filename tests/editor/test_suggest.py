import copy
import math
import os
from itertools import islice

import numpy as np
import pytest

import binvqa
from binvqa.datasets.generated.examples import Recipe
from binvqa.datasets.skeleton import PART
from binvqa.drawing import instances, postures
from binvqa.editor.suggest import Suggester
from binvqa.editor.suggest_model import Judge
from binvqa.editor.suggest_process import SuggestingProcess
from binvqa.errors import BinvqaError
from binvqa.processes import worker_pool
from tests.benchmarks.suggestions import really_turned, tasks, world_of
from tests.drawing.scenes import scene_of
from tests.support import call, output_of

PARK = scene_of(("Doll03", 200, 250), ("Doll16", 500, 260), ("Dog01", 260, 330), ("tree", 600, 150), ("sun", 80, 50))
UNHURRIED = 60  # seconds, so that no result depends on the machine's speed


@pytest.fixture(scope="module")
def suggester(reference):
    return Suggester(output_of(reference))


@pytest.fixture
def by_rule(suggester, monkeypatch):
    """Suggests with a model that is a rule. The rule is given a function from a word to the objects it fits."""

    def suggest(question, answer, rule, scene=PARK):
        def probabilities(_, __, scenes, wanted):
            def finder(scene):
                cliparts = [(item, instances.clipart_of(item)) for item in scene.objects]
                return lambda word: [item for item, its in cliparts if word in (its.label, *its.attributes)]

            return np.array([0.99 if bool(rule(finder(scene))) == (wanted == "yes") else 0.01 for scene in scenes])

        monkeypatch.setattr(Judge, "probabilities", probabilities)
        return suggester.suggest(question, scene, answer, UNHURRIED)

    return suggest


def near(one, other):
    return math.hypot(one.x - other.x, one.y - other.y) < 140


def places(scene, name):
    return [complex(item["x"], item["y"]) for item in instances.present(scene) if item["name"] == name]


@pytest.mark.parametrize(
    ("question", "answer", "rule", "changes"),
    [
        ("Is there a dog?", "no", lambda all_: all_("dog"), ["Remove the dog"]),
        ("Is the sun in the scene?", "no", lambda all_: all_("sun"), ["Remove the sun"]),
        ("Is there a bunny?", "yes", lambda all_: all_("rabbit"), ["Add a rabbit"]),
        ("Are there four dogs?", "yes", lambda all_: len(all_("dog")) == 4, ["Add a dog (× 3)"]),
        ("Is she sad?", "yes", lambda all_: all_("female")[0].pose == 3, ["Give the girl expression 3"]),
        ("Is the dog facing right?", "yes", lambda all_: all_("dog")[0].flip, ["Turn the dog round"]),
        ("Is the animal a cat?", "yes", lambda all_: all_("cat"), ["Replace the dog with a cat"]),
        (
            "Are both people facing right?",
            "yes",
            lambda all_: all(person.flip for person in all_("person")),
            ["Turn the man round", "Turn the girl round"],
        ),
    ],
)
def test_the_first_suggestion_is_the_smallest_edit(by_rule, question, answer, rule, changes):
    assert by_rule(question, answer, rule)[0].changes == changes


def test_what_the_question_takes_for_granted_stays_and_a_move_clears_the_boundary(by_rule):
    before = copy.deepcopy(PARK)
    found = by_rule("Is the big dog near the man?", "no", lambda all_: any(near(d, *all_("male")) for d in all_("dog")))
    assert len(found) == 2  # one moves the dog, and one the man
    for suggestion in found:
        (dog,), (man,) = places(suggestion.scene, "Dog01"), places(suggestion.scene, "Doll03")
        assert 155 < abs(dog - man) < 220
        assert sum(item not in instances.present(PARK) for item in instances.present(suggestion.scene)) == 1
    assert before == PARK


def test_only_the_copies_that_need_it_are_moved(by_rule):
    scene = scene_of(("Doll03", 200, 250), ("Duck01", 230, 300), ("Duck01", 600, 300), ("Duck01", 500, 60))

    def rule(all_):
        return all(near(duck, *all_("male")) for duck in all_("duck"))

    first = by_rule("Are all the ducks near the man?", "yes", rule, scene)[0]
    assert first.changes == ["Move the duck to the man (× 2)"]
    assert 230 + 300j in places(first.scene, "Duck01")


def test_of_two_postures_that_will_do_the_nearer_is_first(by_rule):
    waving = postures.in_posture(instances.new("Doll03", True, 200, 250), postures.POSTURES["wave"])

    def hand_above_torso(all_):
        joints = np.frombuffer(all_("male")[0].skeleton, np.float32).reshape(-1, 3)
        return joints[PART["RightHand"], 1] < joints[PART["Torso"], 1] - 70

    changes = [found.changes for found in by_rule("Is he waving?", "no", hand_above_torso, scene_of(waving))]
    assert sorted(changes[:2]) == [["Make the man lower both arms"], ["Make the man reach out"]]  # not "lie down"


def test_nothing_is_offered_that_would_make_nonsense_or_pass_the_interfaces_limit(by_rule):
    assert by_rule("Is the tree old?", "no", lambda all_: len(all_("tree")) == 1) == []
    five = scene_of(*[("baseball", 100 * n, 300) for n in range(1, 6)])
    assert by_rule("Are there six baseballs?", "yes", lambda all_: len(all_("baseball")) == 6, five) == []
    assert by_rule("Is there a dog?", "yes", lambda all_: all_("dog")) == []  # the model says so already


def test_a_trained_model_gives_edits_that_it_answers_as_wanted(suggester, reference):
    model = binvqa.load(output_of(reference))
    assert suggester.model.startswith("reasoner")
    for question, answer in (("Is there a dog?", "no"), ("Is the dog near the tree?", "yes")):
        first = suggester.suggest(question, PARK, answer, UNHURRIED)[0]
        assert model.ask(PARK, question).answer != model.ask(first.scene, question).answer == answer


def test_the_models_own_process_answers_and_its_death_is_named(suggester, reference):
    with worker_pool(1) as worker:
        process = SuggestingProcess(worker, str(output_of(reference)))
        assert process.loaded.result() == suggester.model
        with pytest.raises(BinvqaError, match="yes or no"):
            process.suggest("Is there a dog?", PARK, "maybe")
        assert worker.submit(os._exit, 1).exception()
        with pytest.raises(BinvqaError, match="process was killed"):
            process.suggest("Is there a dog?", PARK, "no")


def test_an_editor_whose_model_cannot_be_loaded_stops_and_says_why(unbalanced, store, capsys):
    flags = "--data", unbalanced, "--store", store, "--port", 0, "--run", unbalanced
    assert "no finished run has a model" in call(capsys, "edit", *flags)[0]


@pytest.mark.parametrize("model", ["relational", "q+tuple+a-img", "tuple+h-img"])
def test_other_scene_models_are_asked_as_ask_would(reference, model):
    asked = binvqa.load(output_of(reference), model).ask(PARK, "Is the dog near the man?")
    scenes = [instances.read_file(scene) for scene in (scene_of(), PARK)]
    given = Judge(output_of(reference), model).probabilities("Is the dog near the man?", scenes, asked.answer)
    assert given[1] == pytest.approx(asked.probability, abs=1e-4)


def test_a_blind_model_and_a_wrong_answer_are_refused_and_time_can_run_out(suggester, reference):
    with pytest.raises(BinvqaError, match="does not look at scenes"):
        Suggester(output_of(reference), "ngram")
    with pytest.raises(BinvqaError, match="yes or no"):
        suggester.suggest("Is there a dog?", PARK, "maybe")
    assert suggester.suggest("Is there a dog?", PARK, "no", seconds=0) == []


def test_the_benchmarks_judge_agrees_with_the_generator_and_fails_an_emptied_scene():
    for question, scene, world, concept in islice(tasks(Recipe(200, held_out=True)), 200):
        assert concept.holds(world_of(scene, world.park, concept)) == concept.holds(world)
        assert not really_turned(question, scene, world, concept)
        if concept.tuple[1] not in ("", "more than"):
            assert not really_turned(question, instances.with_present(scene, []), world, concept)
