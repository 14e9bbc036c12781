import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mean_ray.models import additive, attention, lstm, mean
from mean_ray.models.mean import Mean, Shape
from mean_ray.models.network import aspect_loss
from mean_ray.models.precision import autocast
from tests.models import literal
from tests.models.literal import ASPECT_WIDTH, WORD_WIDTH, make_article, make_batch, sharpen

# Each article's sentence lengths, and its number of aspects.
SHAPES = [([3, 1, 14, 5], 3), ([1], 0), ([2, 7], 1), ([4, 2, 2], 0), ([1] * 11, 2)]
LABELS = torch.tensor([0, 2, 1, 1, 2])
CLASS_WEIGHTS = torch.tensor([0.5, 1.0, 2.0])


def make_model(dropout=0.0):
    return sharpen(
        Mean(Shape(WORD_WIDTH, ASPECT_WIDTH, 3, 5, word_heads=2, sentence_heads=3, dropout=dropout))
    )


def gradients(model, loss):
    names, parameters = zip(*model.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    """Shrinks every block size, so that small articles cross all the seams that long ones do."""
    if request.param == "in pieces":
        monkeypatch.setattr(lstm, "BUCKET", 4)
        monkeypatch.setattr(lstm, "CELLS", 8)
        monkeypatch.setattr(lstm, "CALL_COST", 1)
        monkeypatch.setattr(attention, "CELLS", 7)
        monkeypatch.setattr(additive, "CACHED_NUMBERS", 70)
        monkeypatch.setattr(mean, "SENTENCES_AT_ONCE", 50)


@pytest.mark.parametrize("training", [True, False])
def test_probabilities_are_those_of_the_equations(pieces, training):
    model = make_model()
    articles = [make_article(*shape) for shape in SHAPES]
    with torch.set_grad_enabled(training):
        scores = model(make_batch(articles))
    for index, article in enumerate(articles):
        whole, by_aspect = literal.classify(model, article)
        assert_close(scores.article[index].softmax(0), whole)
        assert_close(
            scores.aspects[index, scores.present[index]].softmax(1), torch.stack(by_aspect)
        )


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float64, 1e-10)])
def test_loss_and_gradients_are_those_of_the_equations(pieces, dtype, tolerance):
    model = make_model().to(dtype)
    articles = [make_article(*shape, dtype) for shape in SHAPES]
    fast = aspect_loss(model(make_batch(articles)), LABELS, CLASS_WEIGHTS.to(dtype))
    slow = literal.loss(model, articles, LABELS, CLASS_WEIGHTS)
    assert_close(fast, slow)
    expected = gradients(model, slow)
    assert_close(gradients(model, fast), expected, rtol=tolerance, atol=tolerance / 10)
    assert all(gradient.abs().max() > 1e-3 for gradient in expected.values())


def test_attention_weights_are_those_of_the_equations(pieces):
    model = make_model()
    sentences, aspects = article = make_article([3, 9, 1] * 7, 3)
    reading = model.encode(make_batch([article]))
    for slot, aspect in enumerate(aspects):
        _, word_weights, sentence_weights = literal.read(model, sentences, aspect)
        assert_close(reading.word_weights[:, slot], word_weights)
        assert_close(reading.sentence_weights[:, slot], sentence_weights)


@given(
    st.lists(
        st.tuples(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(0, 4)),
        min_size=2,
        max_size=6,
    )
)
def test_an_answer_does_not_depend_on_the_batch(shapes):
    model = make_model()
    articles = [make_article(*shape) for shape in shapes]
    with torch.inference_mode():
        together = model(make_batch(articles))
        for index, article in enumerate(articles):
            alone = model(make_batch([article]))
            assert_close(together.article[index], alone.article[0])
            assert_close(together.aspects[index, together.present[index]], alone.aspects[0])


def test_bf16_is_close_to_fp32():
    torch.manual_seed(0)
    model = Mean(Shape(WORD_WIDTH, ASPECT_WIDTH, 3, 32, word_heads=2, sentence_heads=2))
    batch = make_batch([make_article(*shape) for shape in SHAPES])
    exact = model(batch)
    with autocast("cpu", torch.bfloat16):
        rough = model(batch)
        with torch.inference_mode():
            inferred = model(batch)
    assert not torch.equal(rough.aspects, exact.aspects)
    assert_close(rough, exact, rtol=0, atol=2e-3)
    assert_close(inferred, exact, rtol=0, atol=2e-3)
    expected = gradients(model, aspect_loss(exact, LABELS, CLASS_WEIGHTS))
    for name, gradient in gradients(model, aspect_loss(rough, LABELS, CLASS_WEIGHTS)).items():
        assert (gradient - expected[name]).norm() < 0.1 * expected[name].norm(), name


def test_every_parameter_has_a_gradient_when_all_articles_have_aspects():
    """Data-parallel workers wait for a gradient of each one."""
    model = make_model()
    aspect_loss(model(make_batch([make_article([3], 2)])), LABELS[:1], CLASS_WEIGHTS).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_huge_attention_scores_do_not_overflow():
    model = make_model()
    with torch.no_grad():
        model.word_attention.p *= 1e4
        model.sentence_attention.U *= 1e4
    scores = model(make_batch([make_article(*shape) for shape in SHAPES]))
    loss = aspect_loss(scores, LABELS, CLASS_WEIGHTS)
    assert all(gradient.isfinite().all() for gradient in gradients(model, loss).values())


def test_dropout_acts_only_in_training():
    model = make_model(dropout=0.5)
    batch = make_batch([make_article(*shape) for shape in SHAPES])
    assert not torch.equal(model(batch).article, model(batch).article)
    assert_close(model.eval()(batch), make_model()(batch))


def test_the_stored_format_is_unchanged():
    expected = {"no_aspect": (4,), "classifier.weight": (3, 10), "classifier.bias": (3,)}
    for level, inputs, heads in [("word", 6, 2), ("sentence", 10, 3)]:
        for direction in ("forwards", "backwards"):
            expected |= {
                f"{level}_encoder.{direction}.weight_ih_l0": (20, inputs),
                f"{level}_encoder.{direction}.weight_hh_l0": (20, 5),
                f"{level}_encoder.{direction}.bias_ih_l0": (20,),
                f"{level}_encoder.{direction}.bias_hh_l0": (20,),
            }
        expected |= {
            f"{level}_attention.W": (heads, 5, 10),
            f"{level}_attention.U": (heads, 5, 4),
            f"{level}_attention.b": (heads, 5),
            f"{level}_attention.p": (heads, 5),
        }
    assert {name: value.shape for name, value in make_model().state_dict().items()} == expected
