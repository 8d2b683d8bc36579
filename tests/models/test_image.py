import numpy as np
import pytest
import torch
from scipy import sparse

from binvqa import grid
from binvqa.models.answers import probability_of_yes
from binvqa.models.model import Session, from_weights, new_model, to_weights
from binvqa.models.training import to_device
from binvqa.models.verification.image import LEAST_VARIANCE, VARIANCE, ImageLayer


@pytest.mark.parametrize("standardised", [False, True])
def test_it_is_a_linear_layer(standardised):
    dense = sparse.random_array((30, 12), density=0.2, dtype=np.float32, rng=0).toarray()
    dense[3], dense[:, 5], dense[4:, 7] = 0, 0, 1
    layer, features, batch = ImageLayer(12, 4), sparse.csr_array(dense), np.array([3, 9, 9, 0, 29])
    inputs = dense
    if standardised:
        layer.standardise(features)
        inputs = (dense - dense.mean(0)) * np.sqrt(VARIANCE / (dense.var(0) + LEAST_VARIANCE))
    found = layer(to_device(layer.reader(features)(batch), "cpu"))
    expected = torch.from_numpy(inputs[batch]) @ layer.weight + layer.bias
    torch.testing.assert_close(found, expected)
    above, weights = torch.randn(found.shape), list(layer.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(output, weights, above) for output in (found, expected)))
    weight, bias = layer.as_linear()
    np.testing.assert_allclose(dense[batch] @ weight.T + bias, found.detach(), atol=1e-6)


def test_stored_weights_answer_as_the_trained_network_does(rows, context):
    member = grid.MEMBERS["tuple+a-img"].having({"max_epochs": 1, "standardise": True})
    model = new_model(member, context)
    model.learn(model.prepare(rows), Session())
    restored = from_weights(to_weights(model, member), member, context)
    np.testing.assert_allclose(*(probability_of_yes(one.predict(rows)) for one in (model, restored)), atol=1e-5)


def test_features_are_standardised_to_the_training_rows_and_only_when_asked(rows, context):
    def mean(rows, **settings):
        model = new_model(grid.MEMBERS["tuple+h-img"].having(settings), context)
        model.prepare(rows)
        return model.image.mean

    found = mean(rows, standardise=True)
    assert found.any() and not mean(rows).any()
    assert np.array_equal(found, mean(rows.filter(~rows["validation"].to_numpy()), standardise=True))
