"""What the article models take and give."""

from typing import NamedTuple

from torch import Tensor


class Batch(NamedTuple):
    """Articles laid end to end, without padding. Lengths and counts stay on the CPU."""

    words: Tensor  # [tokens, word_width], frozen
    sentence_lengths: Tensor  # [sentences], in tokens
    article_lengths: Tensor  # [articles], in sentences
    aspects: Tensor  # [articles, aspects, aspect_width], frozen and zero-padded; aspects >= 1
    aspect_counts: Tensor  # [articles]; 0 where an article has no aspect


class Scores(NamedTuple):
    """Logits in fp32."""

    article: Tensor  # [articles, labels], from the mean aspect view (equation 8)
    aspects: Tensor  # [articles, aspects, labels], equation 6
    present: Tensor  # [articles, aspects]; an article with no aspect has one "no aspect" view
