"""An untrained little RoBERTa, and model-written annotations that it can learn in seconds."""

import json
from contextlib import contextmanager
from itertools import product
from random import Random

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer

from mean_ray.config.presets import PRESETS

NAMES = {-1: ("Joe Biden", "Nancy Pelosi"), 1: ("Donald Trump", "Ted Cruz")}
WORDS = {-1: ("vile", "corrupt"), 0: ("present", "there"), 1: ("wise", "splendid")}
DAYS = ("Monday", "Tuesday", "Friday", "Sunday")
LABELS = {-1: "left", 0: "center", 1: "right"}


def sentence(name, word, day):
    return f"{name} was {word} at the meeting on {day}."


def story(name, word):
    return " ".join(sentence(name, word, day) for day in DAYS)


@contextmanager
def without_ray(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        patch.setattr("mean_ray.workflows.executors.SMALL_TRAINING_SECONDS", float("inf"))
        patch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
        yield


def make_encoder(folder):
    from transformers import RobertaConfig, RobertaModel

    words = [word for own in WORDS.values() for word in own]
    texts = [f" {sentence('Parker', *own)} Turner" for own in product(words, DAYS)]
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(texts, 400, special_tokens=["<s>", "<pad>", "</s>", "<mask>"])
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = RobertaConfig(vocab_size=400, num_hidden_layers=2, initializer_range=0.1, **sizes)
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def annotate(folder):
    """Writes `articles.jsonl` and the annotations, and gives the settings that train on them."""
    rng, rows = Random(0), {"sentences": [], "articles": [], "ratings": []}
    for number in range(240):
        tone, name = rng.choice([*WORDS]), rng.choice(NAMES[rng.choice([*NAMES])])
        target = {"spans": [[0, len(name)]], "tone": tone, "own_voice": True if tone else None}
        text = sentence(name, rng.choice(WORDS[tone]), rng.choice(DAYS))
        labels = {"targets": [target], "biased": bool(tone), "wing": 0}
        labels |= {"source": "other"} if number % 5 == 0 else {}
        labels |= {"slant": abs(tone)} if number % 3 == 0 else {}
        rows["sentences"].append({"text": text, "held_out": number % 8 == 0} | labels)
    for number in range(90):
        leaning, side = number % 3 - 1, rng.choice([*NAMES])
        name, other, tone = rng.choice(NAMES[side]), rng.choice(NAMES[-side]), leaning * side
        lines = [sentence(name, rng.choice(WORDS[tone]), day) for day in rng.sample(DAYS, 3)]
        lines.append(f"{name} and {other} were there at meeting number {number}.")
        article = {
            "text": " ".join(lines),
            "label": LABELS[leaning],
            "outlet": f"{number % 10}.org",
        }
        rows["articles"].append({"id": str(number)} | article)
        rating = {"hyperpartisan": abs(leaning), "political": 1}
        rows["ratings"].append({"id": str(number), "stances": {name: tone, other: 0}} | rating)
    rows["outlets"] = [one | {"outlet": f"other-{one['outlet']}"} for one in rows["articles"]]
    rows["remarks"] = [{"text": story("Ted Cruz", "wise"), "stances": {"Ted Cruz": 1}}]
    for name, own in rows.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    return PRESETS["stance"] | {
        "encoder.name": str(make_encoder(folder / "encoder")),
        "encoder.layers": 0,
        "encoder.width": 8,
        "stance.teacher": "",
        "linking.ner_words": 0,
        "stance.annotations": str(folder),
        "stance.rank": 4,
        "stance.epochs": 10,
        "stance.batch_size": 8,
        "stance.learning_rate": 0.01,
        "stance.precision": "fp32",
        "model.width": 8,
        "train.epochs": 3,
        "train.precision": "fp32",
    }
