import math

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from binvqa import grid
from binvqa.datasets.generated.archives import write_archives
from binvqa.datasets.generated.examples import Recipe
from binvqa.datasets.readers.vqa.questions import COMPLEMENT, with_groups
from binvqa.errors import BinvqaError
from binvqa.models.answers import probability_of_yes, product, yes_no
from binvqa.models.dropout import Dropout
from binvqa.models.model import Context, Session, from_weights, new_model, to_weights
from binvqa.models.soft_pairs import soft_pair_loss, soft_pair_targets
from binvqa.models.training import Batcher, to_device
from tests.support import run_here


def trained(name, rows, context, session=None, **settings):
    model = new_model(grid.MEMBERS[name].having({"max_epochs": 2} | settings), context)
    return model, model.learn(model.prepare(rows), session or Session())


def test_the_ngram_remembers_openings_and_says_yes_to_new_ones():
    rows = pa.table(
        {"question": ["Is the door open now?", "is the door open", "Is it day?"], "answer": ["no", "no", "yes"]}
    )
    asked = pa.table({"question": ["Is the door open wide?", "Is it day?", "Is it night?"]})
    for name, expected in (("ngram", ["no", "yes", "yes"]), ("prior", ["no"] * 3)):
        member = grid.MEMBERS[name]
        model = new_model(member, Context())
        model.learn(rows.append_column("validation", [[False, False, True]]), None)
        restored = from_weights(to_weights(model, member), member, Context())
        assert restored.predict(asked)["answer"].to_pylist() == expected


def test_an_ensemble_is_the_normalised_product():
    both = product([yes_no(np.array([0.8, 0.2, 1.0])), yes_no(np.array([0.6, 0.6, 0.5]))])
    np.testing.assert_allclose(probability_of_yes(both), [0.48 / 0.56, 0.12 / 0.44, 1])


@given(st.lists(st.integers(0, 40), min_size=1, max_size=80), st.integers(1, 20), st.integers(1, 4))
def test_workers_share_the_same_global_batches_and_groups_stay_whole(groups, size, workers):
    groups, ids = np.array(groups), np.arange(len(groups))
    batcher = Batcher(ids, ids, groups, size)
    alone = batcher.batches(np.random.default_rng(0), 0, 1)
    shares = [batcher.batches(np.random.default_rng(0), rank, workers) for rank in range(workers)]
    assert sorted(np.concatenate([batch for batch, _ in alone])) == ids.tolist()
    for (batch, count), *parts in zip(alone, *shares, strict=True):
        assert sorted(np.concatenate([part for part, _ in parts])) == sorted(batch)
        assert count == len(batch)
        assert all(np.isin(groups, groups[part]).sum() == len(part) for part, _ in parts)


@pytest.mark.parametrize("name", ["q+a-img", "tuple+h-img", "relational", "reasoner"])
def test_row_order_does_not_change_the_weights_and_a_batch_does_not_change_an_answer(rows, context, name):
    shuffled = rows.take(np.random.default_rng(0).permutation(len(rows)))
    (model, history), (other, other_history) = trained(name, rows, context), trained(name, shuffled, context)
    assert history == other_history
    assert all(np.array_equal(array, other.learned()[key]) for key, array in model.learned().items())
    singly = [probability_of_yes(model.predict(rows.slice(row, 1)))[0] for row in range(20)]
    np.testing.assert_allclose(singly, probability_of_yes(model.predict(rows))[:20], atol=1e-5)


def test_training_stops_on_validation_loss_and_keeps_the_best_epoch(rows, context):
    model, history = trained("blind-tuple", rows, context, max_epochs=60, min_steps=0, learning_rate=0.01)
    losses = [epoch["validation_loss"] for epoch in history]
    held_out = rows.filter(rows["validation"].to_numpy() & np.isin(rows["answer"].to_numpy(), ["yes", "no"]))
    p_yes = probability_of_yes(model.predict(held_out))
    assert len(losses) < 60
    assert -np.log(np.where(held_out["answer"].to_numpy() == "yes", p_yes, 1 - p_yes)).mean() == pytest.approx(
        min(losses), abs=1e-5
    )


def test_training_copies_no_inputs(rows, context, monkeypatch):
    """Photo features are far larger than memory."""
    monkeypatch.setattr(type(context.lexicon), "__deepcopy__", lambda *_: pytest.fail("copied"), raising=False)
    assert len(trained("blind-tuple", rows, context)[1]) == 2


def test_divergence_is_an_error(rows, context):
    with pytest.raises(BinvqaError, match="diverged"):
        trained("blind-tuple", rows, context, optimizer="sgd", learning_rate=1e30)


def test_the_relational_loss_on_known_logits():
    ids = [10, COMPLEMENT + 10]
    answers = [["yes"] * 6 + ["no"] * 2 + ["maybe"] * 2, ["no"] * 10]
    rows = pa.table({"question_id": ids, "image_id": [1, ids[1]], "answer": ["yes", "no"], "answers": answers})
    batch = to_device(soft_pair_targets(with_groups(rows), 0.15)(np.arange(2)), "cpu")
    assert batch["target"].tolist() == [0.75, 0]
    assert soft_pair_loss(torch.zeros(2), batch, 1).item() == pytest.approx(3 * math.log(2))
    # However sure the model is that the complement's label is wrong, it pays no more than the chance of that.
    original = -0.75 * math.log(0.5) - 0.25 * math.log(0.5)
    assert soft_pair_loss(torch.tensor([0, 50.0]), batch, 1).item() == pytest.approx(
        original - math.log(0.15) - math.log(0.075)
    )


@pytest.mark.slow
def test_on_generated_pairs_our_models_beat_attention_which_beats_holistic_and_blind(tmp_path):
    write_archives(tmp_path, Recipe(1200, seed=5))
    models = "blind-tuple,tuple+h-img,tuple+a-img,relational,reasoner"
    results = run_here(tmp_path, tmp_path / "out", seeds=1, max_epochs=10, models=models, train_sets="balanced").results
    blind, holistic, attended, relational, reasoner = (row for row in results.rows if row.test == "pairs")
    assert 0 == blind.mean < holistic.low < holistic.high < attended.low < attended.high < relational.low
    assert reasoner.mean >= relational.mean > 85


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(999, 101)
    assert dropout(ones).unique().tolist() == [0, pytest.approx(4 / 3)]
    assert dropout(ones).mean().item() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones) is ones
