"""The sample corpus taken through every step in this process, at a size that takes seconds."""

from dataclasses import replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pyarrow as pa

from mean_ray.bundle import Bundle, Pretrained
from mean_ray.config.settings import configure
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.shards import in_shards, table_of, write_shards
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.learning import learn_aliases
from mean_ray.storage import Location
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.loop import Loop
from mean_ray.training.team import Team
from mean_ray.workflows.inputs import gather
from mean_ray.workflows.prepare import aliases_of
from mean_ray.workflows.pretrain import pretraining_task
from mean_ray.workflows.train import classifying_task


def finish(task):
    *_, checkpoint = Loop(task, Team()).epochs()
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
        plan = gather("sample", self.settings).source
        articles = [replace(article, text=reword(article.text)) for article in plan.corpus]
        texts = [article.content for article in articles if not plan.split.holds_out(article)]
        aliases = learn_aliases(texts, plan.knowledge, "en_core_web_sm", 0)
        annotator = build_annotator(plan.config, aliases, None)
        corpus = PreparedCorpus(Location.of(folder), plan.summary)
        tables = (
            annotator.annotate_table(table_of(shard)).append_column(
                "held_out", pa.array(map(plan.split.holds_out, shard))
            )
            for shard in in_shards(articles)
        )
        write_shards(tables, corpus.articles_folder)
        corpus.aliases_file.write_table(aliases.to_table())
        corpus.descriptions_file.write_json({})
        corpus.finish()
        return corpus

    def pretraining(self, changes=None):
        inputs = gather(str(self.corpus.folder), self.settings | (changes or {}))
        return pretraining_task(inputs, self.corpus)

    def parts(self, changes=None):
        task = self.pretraining()
        return Pretrained(
            configure(self.settings, changes or {}), self.aliases, task.words, task.start
        )

    def classifying(self, changes=None):
        return classifying_task(self.corpus, self.parts(changes))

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
        bundle = Bundle(self.parts(), ["left", "right"], finish(self.classifying()).best, {})
        bundle.save(Location.of(self.folder / "model"))
        return self.folder / "model"
