"""The prefix LSTM and the dropout, each beside torch's own: forward and backward, in CPU time on one thread."""

import time
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

from binvqa.language.text import words
from binvqa.models.dropout import Dropout
from binvqa.models.lstm import PrefixLSTM, PrefixTree
from binvqa.models.tokens import Tokens
from binvqa.models.training import to_device
from binvqa.precision import DTYPES
from tests.benchmarks.training import PRECISIONS

VECTOR, WIDTH, BATCH_SIZES, STEPS = 300, 256, (128, 512), 10


def _milliseconds(forward, batches, precision):
    """Of one step, in the second of two passes."""
    for _ in range(2):
        started = time.process_time()
        for batch in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
                output = forward(batch)
            output.backward(torch.ones_like(output))
    return 1000 * (time.process_time() - started) / len(batches)


def _lstms(texts):
    """Each takes the numbers of some questions, and gives their last hidden states."""
    tokens = Tokens([words(text) for text in texts])
    tree, sentences = PrefixTree(tokens), torch.from_numpy(tokens.ids).split(np.diff(tokens.offsets).tolist())
    vectors = torch.randn(len(tokens.vocabulary), VECTOR)
    ours, theirs = PrefixLSTM(VECTOR, WIDTH), nn.LSTM(VECTOR, WIDTH)

    def prefix(batch):
        nodes = to_device(tree.batch(batch), "cpu")
        return ours(vectors[nodes["words"]].requires_grad_(), nodes)[0]

    def torchs(batch, packed):
        chosen, lengths = [sentences[number] for number in batch], torch.from_numpy(np.diff(tokens.offsets)[batch])
        padded = vectors[pad_sequence(chosen)].requires_grad_()
        if packed:
            return theirs(pack_padded_sequence(padded, lengths, enforce_sorted=False))[1][0]
        return theirs(padded)[0][lengths - 1, torch.arange(len(batch))]

    return {"ours": prefix, "padded": partial(torchs, packed=False), "packed": partial(torchs, packed=True)}


def _compare(title, forwards, batches, precision):
    taken = {name: _milliseconds(forward, batches, precision) for name, forward in forwards.items()}
    gain = min(each for name, each in taken.items() if name != "ours") / taken["ours"]
    print(f"{title}, {precision}:", *(f"{name} {each:.2f} ms," for name, each in taken.items()), f"{gain:.1f}x")


def layers(bench):
    """No question comes twice for being in a pair, which would favour the prefix LSTM."""
    if not bench.texts:
        return print("layers: skipped; it needs --questions")
    torch.set_num_threads(1)
    lstms, dropouts = _lstms(bench.texts), {"ours": Dropout(0.3), "nn.Dropout": nn.Dropout(0.3)}
    for size in BATCH_SIZES:
        batches = np.random.default_rng(0).integers(len(bench.texts), size=(STEPS, size))
        for precision in PRECISIONS:
            _compare(f"LSTM, {size} real questions", lstms, batches, precision)
            units = [torch.randn(size, WIDTH, dtype=DTYPES[precision], requires_grad=True) for _ in range(10 * STEPS)]
            _compare(f"dropout, {size} x {WIDTH}", dropouts, units, precision)
