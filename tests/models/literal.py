"""Equations 1 to 8 as the paper prints them, one vector at a time, and batches to try them on."""

import torch

from mean_ray.models.batch import Batch

WORD_WIDTH, ASPECT_WIDTH = 6, 4


def sharpen(model):
    """Large seeded weights, so that attention is far from uniform and a mistake in it shows."""
    torch.manual_seed(0)
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, std=3.0 if name.endswith(".p") else 0.6)
    return model


def make_article(sentence_lengths, aspects, dtype=torch.float32):
    """Random sentences, each [words, WORD_WIDTH], and aspects [aspects, ASPECT_WIDTH]."""
    sentences = [torch.randn(length, WORD_WIDTH, dtype=dtype) for length in sentence_lengths]
    return sentences, torch.randn(aspects, ASPECT_WIDTH, dtype=dtype)


def make_batch(articles):
    sentences = [sentence for article, _ in articles for sentence in article]
    counts = [len(aspects) for _, aspects in articles]
    padded = sentences[0].new_zeros(len(articles), max(1, *counts), ASPECT_WIDTH)
    for row, (_, aspects) in zip(padded, articles, strict=True):
        row[: len(aspects)] = aspects
    return Batch(
        words=torch.cat(sentences),
        sentence_lengths=torch.tensor([len(sentence) for sentence in sentences]),
        article_lengths=torch.tensor([len(article) for article, _ in articles]),
        aspects=padded,
        aspect_counts=torch.tensor(counts),
    )


def lstm(layer, inputs):
    h = c = torch.zeros(layer.hidden_size, dtype=inputs[0].dtype)
    states = []
    for x in inputs:
        gates = (
            layer.weight_ih_l0 @ x + layer.bias_ih_l0 + layer.weight_hh_l0 @ h + layer.bias_hh_l0
        )
        i, f, g, o = gates.chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        states.append(h)
    return states


def bilstm(encoder, inputs):
    forwards = lstm(encoder.forwards, inputs)
    backwards = lstm(encoder.backwards, inputs[::-1])[::-1]
    return [torch.cat(pair) for pair in zip(forwards, backwards, strict=True)]


def attend(attention, states, v):
    """The attended vector, and the weights averaged over heads."""
    sums, weights = [], []
    for w, u, b, p in zip(attention.W, attention.U, attention.b, attention.p, strict=True):
        hidden = [torch.tanh(w @ h + u @ v + b) for h in states]  # 1
        powers = [torch.exp(vector @ p) for vector in hidden]
        alphas = [power / sum(powers) for power in powers]  # 2
        sums.append(sum(alpha * h for alpha, h in zip(alphas, states, strict=True)))  # 3
        weights.append(torch.stack(alphas))
    return sum(sums) / len(sums), sum(weights) / len(weights)  # 4 and 5


def read(model, sentences, v):
    """One view, with its word and sentence weights."""
    attended = [
        attend(model.word_attention, bilstm(model.word_encoder, list(words)), v)
        for words in sentences
    ]
    states = bilstm(model.sentence_encoder, [vector for vector, _ in attended])
    view, sentence_weights = attend(model.sentence_attention, states, v)
    return view, torch.cat([weights for _, weights in attended]), sentence_weights


def classify(model, article):
    """The article's probabilities, and each aspect's."""
    sentences, aspects = article
    views = [read(model, sentences, v)[0] for v in list(aspects) or [model.no_aspect]]

    def probabilities(view):
        return torch.softmax(model.classifier.weight @ view + model.classifier.bias, 0)  # 6

    return probabilities(sum(views) / len(views)), [probabilities(view) for view in views]  # 8


def loss(model, articles, labels, class_weights):
    return -sum(
        class_weights[label] * torch.log(aspect[label])  # 7
        for article, label in zip(articles, labels, strict=True)
        for aspect in classify(model, article)[1]
    )
