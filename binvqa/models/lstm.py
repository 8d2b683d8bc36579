"""An LSTM that runs over the tree of a batch's question prefixes.

"Is the man" is computed once for all the questions that start so, a pair's question once for both scenes, and
nothing is padded. The result is that of nn.LSTM, for a fraction of the work.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from binvqa.columns import spans
from binvqa.models.dropout import Dropout
from binvqa.models.tokens import Tokens
from binvqa.models.training import Batch


class PrefixTree:
    """Nodes are numbered level by level. `path` gives each token's node."""

    def __init__(self, tokens: Tokens) -> None:
        self.offsets, self.path = tokens.offsets, np.zeros_like(tokens.ids)
        lengths = np.diff(tokens.offsets)
        parents, words, starts = [], [], [0]
        for depth in range(lengths.max(initial=1)):
            at = tokens.offsets[:-1][lengths > depth] + depth
            parent = self.path[at - 1] if depth else 0
            keys, node = np.unique(parent * len(tokens.vocabulary) + tokens.ids[at], return_inverse=True)
            self.path[at] = starts[-1] + node
            parents.append(keys // len(tokens.vocabulary))
            words.append(keys % len(tokens.vocabulary))
            starts.append(starts[-1] + len(keys))
        self.parent, self.word, self.starts = np.concatenate(parents), np.concatenate(words), np.array(starts)

    def batch(self, sentences: np.ndarray) -> dict[str, Any]:
        nodes = np.unique(self.path[spans(self.offsets, sentences)[0]])
        starts = np.unique(np.searchsorted(nodes, self.starts))
        sizes = np.diff(starts)
        words, word = np.unique(self.word[nodes], return_inverse=True)
        parent = np.searchsorted(nodes, self.parent[nodes]) - np.repeat([0, *starts[:-2]], sizes)
        last = np.searchsorted(nodes, self.path[self.offsets[sentences + 1] - 1])
        # `parent` counts within the level above, `word` within `words`.
        return {"words": words, "word": word, "parent": parent, "level_sizes": sizes.tolist(), "last": last}


class PrefixLSTM(nn.Module):
    def __init__(self, input_width: int, width: int, layers: int = 1, dropout: float = 0) -> None:
        super().__init__()
        self.between = Dropout(dropout)  # layers
        self.inputs = nn.ModuleList(nn.Linear(width if i else input_width, 4 * width) for i in range(layers))
        self.recurrent = nn.ParameterList(torch.empty(width, 4 * width) for _ in range(layers))
        for recurrent in self.recurrent:
            nn.init.uniform_(recurrent, -(width**-0.5), width**-0.5)
        for name, bias in self.inputs.named_parameters():
            if name.endswith("bias"):
                bias.data[width : 2 * width] += 1  # the forget gate starts open

    def forward(self, vectors: Tensor, batch: Batch) -> list[Tensor]:
        """`vectors` [words, input]. Returns each layer's last hidden and cell state, each [sentences, width]."""
        sizes = batch["level_sizes"]
        parents = batch["parent"].split(sizes)
        states, below = [], vectors
        for layer, (linear, recurrent) in enumerate(zip(self.inputs, self.recurrent, strict=True)):
            inputs = linear(self.between(below)) if layer else linear(below).index_select(0, batch["word"])
            width = len(recurrent)
            hidden, cell = [vectors.new_zeros(1, width)], [vectors.new_zeros(1, width)]
            for gates, parent in zip(inputs.split(sizes), parents, strict=True):
                if len(hidden) > 1 or len(sizes) == 1:  # the first state is zero, but every weight needs a gradient
                    gates = torch.addmm(gates, hidden[-1].index_select(0, parent), recurrent)
                gates, candidate = gates.split([3 * width, width], 1)
                write, keep, show = gates.sigmoid().chunk(3, 1)
                cell.append(torch.addcmul(write * candidate.tanh(), keep, cell[-1].index_select(0, parent)))
                hidden.append(show * cell[-1].tanh())
            below = torch.cat(hidden[1:])
            states += [below.index_select(0, batch["last"]), torch.cat(cell[1:]).index_select(0, batch["last"])]
        return states
