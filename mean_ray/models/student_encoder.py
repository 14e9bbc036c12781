"""A small network that stands in for an encoder: from static vectors to words in context."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from mean_ray.models.batch import Repeats
from mean_ray.models.lstm import CELLS, BiLSTM

# Static vectors give many spellings one row, and rare ones none. So each is also hashed to one of
# these, which the network learns.
SPELLINGS, SPELLING_WIDTH = 1 << 15, 24


class StudentEncoder(nn.Module):
    """Reads the words of each sentence, then the sentences of each article."""

    def __init__(self, word_width: int, width: int, outputs: int) -> None:
        super().__init__()
        self.spellings = nn.Embedding.from_pretrained(
            torch.zeros(SPELLINGS, SPELLING_WIDTH), freeze=False
        )
        self.entry = nn.Linear(word_width + SPELLING_WIDTH, 2 * width)
        self.word_encoder = BiLSTM(2 * width, width)
        self.sentence_encoder = BiLSTM(2 * width, width)
        self.of_word = nn.Linear(2 * width, 2 * width)
        self.of_sentence = nn.Linear(4 * width, 2 * width)
        self.exit = nn.Linear(2 * width, outputs)

    def forward(
        self,
        words: Tensor,
        spellings: Tensor,
        repeats: Repeats,
        sentence_lengths: Tensor,
        article_lengths: Tensor,
    ) -> Tensor:
        """[tokens, outputs], from the vector and the spelling of each distinct token."""
        distinct = self.entry(torch.cat([words, self.spellings(spellings)], 1))
        states = distinct.index_select(0, repeats.rows.to(words.device))
        states = self.word_encoder(states, sentence_lengths, repeats) + states
        sentences = sequence_means(states, sentence_lengths)
        around = self.sentence_encoder(sentences, article_lengths)
        contexts = self.of_sentence(torch.cat([sentences, around], 1))
        owners, outputs = _owners(sentence_lengths, words.device), []
        for part, own in zip(states.split(CELLS), owners.split(CELLS), strict=True):
            context = contexts.index_select(0, own)
            outputs.append(self.exit(gelu(self.of_word(part) + context) + context))
        return torch.cat(outputs)


def sequence_means(steps: Tensor, lengths: Tensor) -> Tensor:
    """[steps, width] laid end to end -> [sequences, width], in fp32."""
    sums = torch.zeros(len(lengths), steps.shape[1], device=steps.device)
    sums = sums.index_add(0, _owners(lengths, steps.device), steps.float())
    return sums / lengths.to(steps.device)[:, None]


def _owners(lengths: Tensor, device: torch.device) -> Tensor:
    return torch.repeat_interleave(lengths).to(device)
