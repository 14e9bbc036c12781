"""The systems that are one logistic regression over an article's features, as presets."""

from mean_ray.config.settings import Settings

_HANDCRAFTED = ("bias", "article_polarity", "sentence_polarity", "subjectivity", "degrees")


def _over(*groups: str) -> Settings:
    return {"system": "features", "features.groups": list(groups)}


FEATURE_SYSTEMS: dict[str, Settings] = {
    "vernon-fenwick": _over(*_HANDCRAFTED, "sentence_encoder"),
    "vernon-glove": _over(*_HANDCRAFTED, "word_vectors"),
    "vernon-doc2vec": _over(*_HANDCRAFTED, "doc2vec"),
    "vernon-handcrafted": _over(*_HANDCRAFTED),
    **{f"vernon-{group.replace('_', '-')}": _over(group) for group in _HANDCRAFTED},
    "majority": _over() | {"train.class_weights": False},
    "tfidf": _over("tfidf"),
    "skip-thought": _over("sentence_encoder")
    | {"features.encoder": "sentence-transformers/all-MiniLM-L6-v2"},
}
