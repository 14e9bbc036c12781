"""A bidirectional LSTM over sequences laid end to end."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence


class BiLSTM(nn.Module):
    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_width, width, bidirectional=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[steps, input_width] and [sequences] -> [steps, 2 * width]."""
        packed = pack_sequence(list(inputs.split(lengths.tolist())), enforce_sorted=False)
        return torch.cat(unpack_sequence(self.lstm(packed)[0]))
