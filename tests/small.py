"""The sample corpus taken through every step in this process, at a size that takes seconds."""

from dataclasses import replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np

from mean_ray.bundle import Bundle
from mean_ray.config.settings import configure
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.sources import Corpus
from mean_ray.storage import Location
from mean_ray.systems.networks.embeddings import Pretrained
from mean_ray.systems.networks.system import Networks
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.executor import InProcess
from mean_ray.training.job import Job
from mean_ray.training.loop import Loop, ProcessGroup
from mean_ray.training.networks.recipe import NetworksRecipe, classification_task
from mean_ray.training.preparation import Preparation, aliases_of

LABELS = ["left", "right"]


def with_random_weights(system):
    return replace(system, weights=system.collator.build_members(len(system.labels)).state_dict())


def finish(task):
    *_, checkpoint = Loop(task, ProcessGroup()).epochs()
    return checkpoint


class Small:
    def __init__(self, folder):
        self.folder = folder
        tokenize, rng = Tokenizer(), np.random.default_rng(0)
        words = {w.lower() for a in sample_articles("train") for w in tokenize(a.content).words}
        rows = (" ".join([word, *map(str, rng.normal(size=16).round(3))]) for word in sorted(words))
        (folder / "vectors.txt").write_text("\n".join(rows))
        self.settings = {
            "vectors": str(folder / "vectors.txt"),
            "linking.ner_words": 0,
            "pretrain.width": 16,
            "pretrain.aspect_width": 16,
            "pretrain.epochs": 1,
            "pretrain.batch_size": 32,
            "pretrain.precision": "fp32",
            "model.width": 8,
            "train.epochs": 1,
            "train.batch_size": 32,
            "train.precision": "fp32",
            "linear.members": "",
        }

    def options(self, changes=None):
        return [
            f"--set={name}={value}" for name, value in (self.settings | (changes or {})).items()
        ]

    @cached_property
    def corpus(self):
        return self.prepare(self.folder / "prepared")

    @cached_property
    def aliases(self):
        return aliases_of(self.corpus)

    def prepare(self, folder, reword=str):
        articles = [replace(one, text=reword(one.text)) for one in sample_articles("train")]
        plan = Preparation.plan(Corpus("sample", articles.__iter__), configure(self.settings))
        return plan.prepared(self.job, Location.of(folder))

    @property
    def job(self):
        return Job(InProcess(keeps_checkpoints=False), Location.of(self.folder / "work"))

    def pretraining(self, changes=None):
        recipe = NetworksRecipe(str(self.corpus.folder), self.settings | (changes or {}))
        return recipe.pretraining_task(self.corpus)

    def parts(self, changes=None):
        task = self.pretraining()
        return Pretrained(
            configure(self.settings, changes or {}), self.aliases, task.words, task.start
        )

    def untrained(self, changes=None):
        return Networks(self.parts(changes), LABELS)

    def classifying(self, changes=None):
        return classification_task(self.corpus, self.untrained(changes))

    @cached_property
    def encoder(self):
        """The folder of an untrained BERT, whose subwords are letters."""
        import torch
        from transformers import BertConfig, BertModel, BertTokenizer

        special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        pieces = [*special, *ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase), "."]
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
        torch.manual_seed(0)
        folder = self.folder / "encoder"
        BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)).save_pretrained(
            folder
        )
        BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(
            folder
        )
        return folder

    @cached_property
    def model(self):
        """The folder of a bundle."""
        system = replace(self.untrained(), weights=finish(self.classifying()).best)
        Bundle(system).save(Location.of(self.folder / "model"))
        return self.folder / "model"
