"""From the settings to what measures each group: lexicons, a tagger, word vectors, an encoder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy

from mean_ray import __version__
from mean_ray.config.schema import Config, Precision
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.manifest import fingerprint
from mean_ray.models.batch import WORDS_AT_ONCE
from mean_ray.resources.locate import PIPELINES
from mean_ray.storage import Location
from mean_ray.systems.regression import handcrafted
from mean_ray.systems.regression.groups import HANDCRAFTED, LEARNT, Array, Expanded, Measure, Part
from mean_ray.systems.regression.handcrafted import LEXICONS
from mean_ray.systems.regression.sentence_encoder import SentenceEncoder
from mean_ray.text.cleaning import TEXT_RULES, Cleaner
from mean_ray.text.ngrams import ngram_keys
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.tokens import Tokens
from mean_ray.text.vectors import WordVectors, load_vectors


@dataclass(frozen=True)
class MeanWordVector:
    vectors: WordVectors

    @property
    def width(self) -> int:
        return self.vectors.width

    def __call__(self, text: Expanded) -> Iterator[Part]:
        for start in range(0, len(text), WORDS_AT_ONCE):
            words = [piece.lstrip() for piece in text.pieces[start : start + WORDS_AT_ONCE]]
            amounts = self.vectors.embed(words) / len(text)
            yield Part(start + np.arange(len(words)), amounts, len(words) / len(text))


@dataclass(frozen=True)
class Sources:
    config: Config
    # By group, of what it takes from outside the model.
    digests: dict[str, str]
    # The user's own file has to travel along. Named vectors can be fetched anywhere.
    own_vectors: WordVectors | None

    @classmethod
    def of(cls, config: Config, own_vectors: WordVectors | None = None) -> Self:
        digests: dict[str, str] = {}
        for group in config.features.groups:
            if group in LEXICONS:
                digests[group] = fingerprint(*map(sorted, LEXICONS[group]()))
            elif group == "sentence_encoder":
                digests[group] = config.features.revision or config.features.encoder
            elif group == "word_vectors":
                vectors = own_vectors or load_vectors(config.vectors)
                own_vectors = None if config.vectors in PIPELINES else vectors
                digests[group] = vectors.digest
        return cls(config, digests, own_vectors)

    def tokenizer(self) -> Callable[[str], Tokens]:
        return Cleaner(Tokenizer()) if self.config.corpus.clean else Tokenizer()

    def measures(
        self, groups: Iterable[str], precision: Precision = "fp32", on_cpu: bool = True
    ) -> dict[str, Measure]:
        """Loads them. Each pickles with all that it needs."""
        measured = (group for group in groups if group not in LEARNT)
        return {group: self._measure(group, precision, on_cpu) for group in measured}

    def _measure(self, group: str, precision: Precision, on_cpu: bool) -> Measure:
        if group == "sentence_encoder":
            return SentenceEncoder(self.config.features, precision, on_cpu)
        if group == "word_vectors":
            return MeanWordVector(self.own_vectors or load_vectors(self.config.vectors))
        width = len(HANDCRAFTED[group])
        if group in LEXICONS:
            lists = handcrafted.WordLists(LEXICONS[group]())
            return handcrafted.Handcrafted(lists, width, per_word=group == "article_polarity")
        if group == "degrees":
            return handcrafted.Handcrafted(handcrafted.Degrees(), width)
        if group == "sentence_polarity":
            return handcrafted.Handcrafted(handcrafted.sentence_polarity, width)
        return handcrafted.Handcrafted(handcrafted.subjectivity_and_modality, width)


def values_of(text: Expanded, measure: Measure | None) -> Array:
    """A group's values before any learning. For one that has no measure, the words' keys."""
    if measure is None:
        return ngram_keys(text)
    return sum((part.amounts.sum(0, float) for part in measure(text)), np.zeros(measure.width))


def values_of_each(texts: Sequence[Expanded], measure: Measure | None) -> list[Array]:
    if isinstance(measure, SentenceEncoder):
        return measure.means(texts)
    return [values_of(text, measure) for text in texts]


class FeatureCache:
    """Measured values in a file for each text and group, which any split can reuse."""

    def __init__(self, work: Location, config: Config) -> None:
        self.sources, self.folders = Sources.of(config), dict[str, Location]()
        for group in config.features.groups:
            recipe = (__version__, TEXT_RULES, config.corpus.clean, self.sources.digests.get(group))
            kernels = ["int8"] * (group == "sentence_encoder" and config.features.int8)
            self.folders[group] = work / f"features-{group}-{fingerprint(*recipe, *kernels)}"

    def __call__(self, article: Article) -> dict[str, Array]:
        """By group."""
        files = self._files(article)
        try:
            contents = {group: file.read_bytes() for group, file in files.items()}
        except FileNotFoundError as error:
            raise MeanRayError(
                f"the features of article {article.id!r} are not in the work folder; "
                "all nodes must share it, and it must stay until the command ends"
            ) from error
        return {group: safetensors.numpy.load(own)["values"] for group, own in contents.items()}

    def lacks(self, article: Article) -> list[str]:
        return [group for group, file in self._files(article).items() if not file.exists()]

    def add(self, articles: Sequence[Article], measures: Mapping[str, Measure]) -> None:
        tokenize = self.sources.tokenizer()
        texts = [Expanded.of(tokenize(article.content)) for article in articles]
        files = [*map(self._files, articles)]
        for group in self.folders:
            new = [number for number, own in enumerate(files) if not own[group].exists()]
            measured = values_of_each([texts[number] for number in new], measures.get(group))
            for number, values in zip(new, measured, strict=True):
                files[number][group].write_bytes(safetensors.numpy.save({"values": values}))

    def _files(self, article: Article) -> dict[str, Location]:
        name = f"{fingerprint(article.content)}.safetensors"
        return {group: folder / name for group, folder in self.folders.items()}
