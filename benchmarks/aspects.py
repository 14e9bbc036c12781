"""Four checks of a model's aspect vectors: `python -m benchmarks.aspects MODEL`.

It takes networks with aspects, such as those that `reproduce` leaves in `mean-ray-work/models`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
import yaml
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aspects import sentences_naming
from mean_ray.entities.documents import Document
from mean_ray.entities.knowledge import read_knowledge, shared_names
from mean_ray.errors import MeanRayError
from mean_ray.models.arrays import under
from mean_ray.models.devices import CPU
from mean_ray.models.members import ASPECT_KINDS
from mean_ray.storage import Location
from mean_ray.systems.networks.embeddings import phrase_vectors
from mean_ray.systems.networks.system import Networks

ARTICLES, PEOPLE, FOLDS, COMMONEST = 100, 300, 5, 500
PARTIES = [(f"{name} Party (United States)",) for name in ("Democratic", "Republican")]

METHOD = (
    "pretraining: held-out masks guessed, against always guessing the commonest. parties: AUC of a "
    f"regression from vector to side, over {FOLDS} folds of the model's {PEOPLE} first people who "
    "have one; `before_pretraining` takes their names and descriptions, and no Wikipedia2Vec. "
    "attention: on articles with two aspects or more; `distance` is the total variation "
    "between two aspects' weights over the words (0 is the same, 1 is disjoint), and "
    "`own_sentences` is an aspect's weight on the sentences that name it, over the "
    "other aspects' weight there. "
    "`labels_changed` is the share of articles whose label differs from the model's own. The "
    "network is not trained again for shuffled vectors or other lengths. The text is BASIL's."
)


class Read(NamedTuple):
    label: int
    # None with fewer than two aspects.
    distance: float | None = None
    on_own_sentences: float = 0
    others_there: float = 0


def measure(bundle: Bundle, articles: Sequence[Article]) -> dict[str, Any]:
    system = bundle.system
    if not (isinstance(system, Networks) and system.profile(system.config).has_aspects):
        raise MeanRayError("this benchmark takes networks with aspect vectors, such as `mean`")
    documents = system.annotator(None, ())([one for one in articles if not one.refusal])
    attention, lengths = {}, _lengths(system)
    for member in filter(ASPECT_KINDS.__contains__, system.config.model.members):
        own = system.only(member)
        model = replace(own.config.model, aspect_vectors="shuffled")
        config = replace(own.config, model=model)
        shuffled = replace(own, pretrained=replace(own.pretrained, config=config))
        usual = [*_read(own, documents)]
        attention[member] = _attention(usual) | {
            "shuffled_vectors": _attention([*_read(shuffled, documents)], usual)
        }
        lengths[f"{member}_unscaled"] = _attention([*_read(own, documents, False)], usual)
    guessed = bundle.provenance.get("pretraining", {})
    return {
        "pretraining": {
            name: round(value, 3)
            for name, value in guessed.items()
            if name.endswith(("_accuracy", "_guess"))
        }
        or "not recorded in this model",
        "parties": _parties(system),
        "attention": attention,
        "lengths": lengths,
        "method": METHOD,
    }


def _parties(system: Networks) -> dict[str, Any]:
    aspects, words = system.pretrained.aspects, system.pretrained.words
    people = (one for one in shared_names().entries if one.kind == "person")
    sides = {one.title: one.side == "right" for one in people if one.side in ("left", "right")}
    names = [name for name in aspects.entities if name in sides][:PEOPLE]
    is_right = [sides[name] for name in names]
    figures: dict[str, Any] = {"people": len(names)}
    if min(sum(is_right), len(names) - sum(is_right)) >= FOLDS:
        descriptions = read_knowledge(system.config.linking.knowledge).descriptions
        described = phrase_vectors([f"{one} {descriptions.get(one, '')}" for one in names], words)
        vectors = {
            "auc": normalize(aspects.vectors([(name,) for name in names], words)),
            "auc_before_pretraining": normalize(described @ aspects.space.name_projection),
            "auc_of_names_alone": phrase_vectors(names, words),
        }
        for name, own in vectors.items():
            regression = LogisticRegression(C=10)
            folds = cross_val_score(regression, own.numpy(), is_right, cv=FOLDS, scoring="roc_auc")
            figures[name] = round(float(folds.mean()), 3)
    first, second = aspects.vectors(PARTIES, words)
    return figures | {"two_parties_cosine": round(float(cosine_similarity(first, second, 0)), 3)}


def _lengths(system: Networks) -> dict[str, Any]:
    """What scaling to length 1 takes from the commonest entities."""
    lengths = system.pretrained.aspects.space.entities.detach()[:COMMONEST].norm(dim=1).numpy()
    frequency = -np.arange(len(lengths))
    return {
        "percentiles_5_50_95": np.percentile(lengths.tolist(), [5, 50, 95]).round(2).tolist(),
        "spearman_with_frequency": round(float(spearmanr(lengths, frequency).statistic), 3),
    }


@torch.no_grad()
def _read(system: Networks, documents: list[Document], is_scaled: bool = True) -> Iterator[Read]:
    """For a system of one member."""
    ((name, network),) = system.collator.build_members(len(system.labels)).eval().items()
    network.load_state_dict(under(f"{name}.", system.weights))
    for document in documents:
        batch, (aspects,) = system.collator([document], [name], CPU)[name]
        if aspects and not is_scaled:
            names = [aspect.entities for aspect in aspects]
            vectors = system.pretrained.aspects.vectors(names, system.pretrained.words)
            batch = batch._replace(aspects=vectors[None])
        reading = network.encode(batch)  # type: ignore[operator]
        label = int(network.score(batch, reading).article.argmax())  # type: ignore[operator]
        if len(aspects) < 2:
            yield Read(label)
            continue
        sentences, lengths = reading.sentence_weights, document.tokens.sentence_lengths
        words = reading.word_weights * sentences.repeat_interleave(batch.sentence_lengths, 0)
        naming = np.stack([sentences_naming(one, document.mentions, lengths) for one in aspects])
        # [aspect named, aspect attending]
        shares: Tensor = torch.from_numpy(naming).float() @ sentences
        own, distance = float(shares.trace()), float(torch.pdist(words.T, 1).mean() / 2)
        yield Read(label, distance, own, (float(shares.sum()) - own) / (len(aspects) - 1))


def _attention(read: list[Read], usual: Sequence[Read] = ()) -> dict[str, Any]:
    distances, figures = [one.distance for one in read if one.distance is not None], {}
    if distances:
        own, others = np.sum([(one.on_own_sentences, one.others_there) for one in read], axis=0)
        figures = {"distance": np.mean(distances), "own_sentences": own / others}
    if usual:
        changed = [one.label != other.label for one, other in zip(read, usual, strict=True)]
        figures["labels_changed"] = np.mean(changed)
    return {name: round(float(value), 3) for name, value in figures.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.aspects", description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    loaded = Bundle.load(Location.of(parser.parse_args().model))
    print(
        yaml.safe_dump(measure(loaded, [*islice(open_corpus("basil"), ARTICLES)]), sort_keys=False)
    )
