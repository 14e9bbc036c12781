"""A fine-tuned transformer with one output layer (section 4.2.1)."""

from torch import nn

from mean_ray.models.batch import Batch, Reading
from mean_ray.models.mean import Shape
from mean_ray.models.network import Network, even_weights


class Bert(Network):
    """Classifies the mean of the subwords' states, so that each sentence has its share in it."""

    def __init__(self, transformer: nn.Module, width: int, shape: Shape) -> None:
        super().__init__()
        self.transformer = transformer
        self.add_classifier(width, shape.labels, shape.dropout)

    def encode(self, batch: Batch) -> Reading:
        assert batch.subwords is not None
        ids, mask, sentences = batch.subwords
        states = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        is_text = sentences >= 0
        shares = is_text / is_text.sum(1, keepdim=True).clamp(min=1)
        weighted = states * shares[..., None]

        owners, count = sentences[is_text], len(batch.sentence_lengths)
        weights = shares.new_zeros(count).index_add(0, owners, shares[is_text])[:, None]
        effects = (weighted[is_text] @ self.classifier.weight.T).float()
        logits = effects.new_zeros(count, effects.shape[1]).index_add(0, owners, effects)
        return Reading(
            weighted.sum(1, keepdim=True),
            even_weights(batch.sentence_lengths, ids.device),
            weights,
            (logits / weights.clamp(min=1e-9))[:, None],
        )
