import numpy as np
import torch
from torch.testing import assert_close

from mean_ray.corpus.article import Article
from mean_ray.corpus.sample import LEFT, RIGHT
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.systems.networks.embeddings import Embedder
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.vectors import WordVectors
from mean_ray.training.networks.pretraining import MASK, masks_of
from mean_ray.training.networks.vocabulary import initial_vectors
from tests.small import finish


def test_pretraining_beats_a_frequency_guess_on_held_out_masks(small):
    task = small.pretraining({"pretrain.epochs": 6, "pretrain.learning_rate": 0.02})
    checkpoint = finish(task)
    last = checkpoint.history[-1]
    assert last["entity_accuracy"] > 2 * last["entity_frequency_guess"] > 0
    assert last["pair_accuracy"] > 2 * last["pair_frequency_guess"] > 0
    assert not torch.equal(task.result(checkpoint).space.entities, task.start.space.entities)


def test_a_mask_hides_every_mention_of_its_entities_in_one_sentence():
    text = "Rain fell. Ann Lee told Bo that Lee would win."
    spans = [("Ann Lee", 3, 5), ("Bo", 6, 7), ("Ann Lee", 8, 9)]
    mentions = [Mention(name, "person", start, end) for name, start, end in spans]
    document = Document(Article(text), Tokenizer()(text), mentions)

    def shown(size):
        masks = masks_of(document, size)
        return [" ".join("_" if w == MASK else w for w in mask.words()) for mask in masks]

    assert shown(1) == ["_ told Bo that _ would win .", "Ann Lee told _ that Lee would win ."]
    assert shown(2) == ["_ told _ that _ would win ."]


def test_an_unseen_pair_is_composed_from_its_entities_in_any_order(small):
    task = small.pretraining()
    known, stranger = LEFT.people[0].name, f"Alice {RIGHT.people[0].surname}"
    assert stranger not in task.start.entities

    def vector(*names):
        return task.start.vectors([names], task.words)[0]

    assert_close(vector(known, stranger), vector(stranger, known))
    assert not torch.allclose(vector(known, stranger), vector(RIGHT.people[1].name, stranger))


def test_an_entity_that_wikipedia_lacks_starts_near_those_described_alike():
    words = Embedder(WordVectors(["senator", "pitcher"], np.eye(2)), torch.zeros(2), torch.ones(2))
    descriptions = {"A": "senator", "B": "pitcher", "C": "senator"}
    wikipedia = {"A": np.float32([3, 0, 0]), "B": np.float32([0, 0, 5])}
    start = initial_vectors(list("ABC"), [], words, descriptions, wikipedia, width=100)
    assert start.space.entities[:2].tolist() == [[3, 0, 0], [0, 0, 5]]
    assert torch.cosine_similarity(*start.space.entities[[0, 2]], dim=0) > 0.99


def test_an_entity_starts_as_long_as_a_word(small):
    task = small.pretraining()
    words = task.words([word for document in task.training for word in document.tokens.words])
    lengths = task.start.space.entities[: task.corpus_entities].norm(dim=1)
    assert 0.8 < lengths.median() / words.norm(dim=1).median() < 1.25


def test_word_vectors_are_standardised_on_the_training_text(small):
    task = small.pretraining()
    embedded = task.words([word for document in task.training for word in document.tokens.words])
    assert_close(embedded.mean(dim=0), torch.zeros(16), atol=1e-3, rtol=0)
    assert_close(embedded.std(dim=0), torch.full([16], 0.5), atol=1e-3, rtol=0)
    assert not task.words(["unheard-of"]).any()
