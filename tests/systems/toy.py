"""A whole new kind of model in one file: each word votes for the labels that it was seen with."""

import json
import zlib
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.systems import Description, Profile
from mean_ray.systems.attribution import Attribution, prediction_of
from mean_ray.training.recipe import Fitted, Recipe, figures_of

BUCKETS = 512


def buckets_of(document):
    return [zlib.crc32(word.lower().encode()) % BUCKETS for word in document.tokens.words]


@dataclass(frozen=True)
class WordVotes:
    config: Config
    labels: list[str]
    votes: np.ndarray

    @staticmethod
    def profile(config):
        return Profile("word votes", links_names=True)

    def describe(self, provenance):
        return Description([f"Naive Bayes over {BUCKETS} buckets"], "These articles chose nothing.")

    def loaded(self, precision):
        return self

    def annotator(self, cache, knowledge):
        return build_annotator(self.config, AliasTable(), cache, knowledge)

    def predict(self, documents):
        logits = (self.votes[buckets_of(one)].sum(axis=0) for one in documents)
        pairs = zip(documents, logits, strict=True)
        return [prediction_of(one, self.labels, softmax(own).tolist()) for one, own in pairs]

    def attribute(self, document):
        return Attribution.of(document, *self.predict([document]), self.votes[buckets_of(document)])

    def to_files(self):
        return {}, {"votes.json": json.dumps(self.votes.tolist()).encode()}

    @classmethod
    def from_files(cls, config, labels, manifest, files):
        return cls(config, labels, np.array(json.loads(files["votes.json"])))


class CountWords(Recipe):
    def fit(self, job):
        (training, validation), labels = self.sides(), list(self.summary.training)
        counts = np.ones((BUCKETS, len(labels)))
        for document in build_annotator(self.config, AliasTable(), None)(training):
            np.add.at(counts, (buckets_of(document), labels.index(document.article.label)), 1)
        system = WordVotes(self.config, labels, np.log(counts / counts.sum(axis=0)))
        return Fitted(Bundle(system), lambda: figures_of(system, validation))
