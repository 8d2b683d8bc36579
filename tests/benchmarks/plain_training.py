"""The paper's networks as a plain script: nn.LSTM, and dense batches of 32, each padded to its longest question."""

import copy
import time

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

from binvqa.language.text import words
from binvqa.scenes.features import feature_matrix


class Net(nn.Module):
    def __init__(self, vectors, language, image_width):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(vectors)
        self.lstm = nn.LSTM(300, 256, batch_first=True) if language == "q" else None
        self.tuple = None if self.lstm else nn.Linear(900, 256)
        self.image = nn.Linear(image_width, 256) if image_width else None
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(256, 256), nn.ReLU(), nn.Dropout(0.3), nn.Linear(256, 2))

    def forward(self, tokens, lengths, phrases, image):
        if self.lstm:
            fused = self.lstm(self.embedding(tokens))[0][torch.arange(len(tokens)), lengths - 1]
        else:
            fused = self.tuple(phrases).tanh()
        return self.head(fused * self.image(image).tanh() if self.image else fused)


def examples(rows, lexicon, kind):
    tokens = [torch.tensor([lexicon.index.get(word, 0) for word in words(q)]) for q in rows["question"].to_pylist()]
    phrases = 8 * np.hstack([lexicon.average(rows[slot].to_pylist()) for slot in ("primary", "relation", "secondary")])
    image = feature_matrix(rows, kind).toarray() if kind else np.zeros((len(rows), 0), np.float32)
    labels = [int(answer != "yes") for answer in rows["answer"].to_pylist()]
    return list(zip(tokens, torch.from_numpy(phrases), torch.from_numpy(image), labels, strict=True))


def collate(batch):
    tokens, phrases, image, labels = zip(*batch, strict=True)
    lengths = torch.tensor([len(sentence) for sentence in tokens])
    return (pad_sequence(tokens, batch_first=True), lengths, torch.stack(phrases), torch.stack(image)), torch.tensor(
        labels
    )


@torch.no_grad()
def logits(net, rows):
    net.eval()
    return torch.cat([net(*inputs) for inputs, _ in DataLoader(rows, 32, collate_fn=collate)])


def train(rows, lexicon, language, kind):
    """Adam, and the same rule for stopping as binvqa's. Returns the best network and each epoch's (seconds, loss)."""
    torch.manual_seed(0)
    started, held_out = time.perf_counter(), rows["validation"].to_numpy()
    training, validation = (examples(rows.filter(chosen), lexicon, kind) for chosen in (~held_out, held_out))
    net = Net(8 * torch.from_numpy(lexicon.vectors.astype(np.float32)), language, len(training[0][2]))
    optimizer, truth = torch.optim.Adam(net.parameters(), 1e-3), torch.tensor([row[3] for row in validation])
    history, best, best_epoch = [], np.inf, 0
    for epoch in range(40):
        net.train()
        for inputs, labels in DataLoader(training, 32, shuffle=True, collate_fn=collate):
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(*inputs), labels).backward()
            optimizer.step()
        loss = nn.functional.cross_entropy(logits(net, validation), truth).item()
        history.append((time.perf_counter() - started, loss))
        if loss < best:
            best_epoch = epoch if loss < best - 0.002 else best_epoch
            best, kept = loss, copy.deepcopy(net)
        if epoch - best_epoch >= 2:
            break
    return kept, history
