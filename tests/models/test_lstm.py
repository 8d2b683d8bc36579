import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from binvqa import grid
from binvqa.config import load_settings
from binvqa.models.lstm import PrefixLSTM, PrefixTree
from binvqa.models.model import Context, new_model
from binvqa.models.tokens import Tokens
from binvqa.models.training import to_device

WIDTH = 5


def torchs_own(ours, layers):
    """nn.LSTM with the same weights. Its gates come in another order."""
    theirs, order = torch.nn.LSTM(3, WIDTH, layers), torch.arange(4 * WIDTH).view(4, -1)[[0, 1, 3, 2]].flatten()
    for layer in range(layers):
        getattr(theirs, f"weight_ih_l{layer}").data = ours.inputs[layer].weight[order]
        getattr(theirs, f"weight_hh_l{layer}").data = ours.recurrent[layer].T[order]
        getattr(theirs, f"bias_ih_l{layer}").data = ours.inputs[layer].bias[order]
        getattr(theirs, f"bias_hh_l{layer}").data.zero_()
    return theirs


@given(
    st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=9),
    st.integers(1, 2),
    st.data(),
)
def test_it_is_an_lstm(sentences, layers, data):
    torch.manual_seed(0)
    chosen = data.draw(st.lists(st.integers(0, len(sentences) - 1), min_size=1, max_size=9))
    tokens, ours, vectors = Tokens(sentences), PrefixLSTM(3, WIDTH, layers), torch.randn(3, 3)
    batch = to_device(PrefixTree(tokens).batch(np.array(chosen)), "cpu")
    states = torch.stack(ours(vectors[batch["words"]], batch), 1)
    theirs = torchs_own(ours, layers)
    for row, sentence in enumerate(chosen):
        hidden, cell = theirs(vectors[[tokens.vocabulary.index(word) for word in sentences[sentence]]])[1]
        torch.testing.assert_close(states[row], torch.stack([hidden, cell], 1).flatten(0, 1))


def test_the_papers_photo_network_has_dropout_between_its_layers():
    member = load_settings({"preset": "paper"}).configure(grid.MEMBERS["blind"])
    lstm = new_model(member, Context(fitted=b'{"answers": ["yes"], "words": []}')).lstm
    batch, vectors = to_device(PrefixTree(Tokens([["a", "b"]])).batch(np.arange(1)), "cpu"), torch.randn(2, 200)
    same = [torch.equal(*states) for states in zip(lstm(vectors, batch), lstm(vectors, batch), strict=True)]
    assert (same, lstm.between.dropped) == ([True, True, False, False], 128)
