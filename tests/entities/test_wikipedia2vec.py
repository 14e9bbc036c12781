import bz2
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.entities.wikipedia2vec import read_entity_vectors
from mean_ray.errors import MeanRayError

SMALL = b"3 2\nparis 0 0\nENTITY/Ada_Lovelace 1 2\nENTITY/AC/DC 3 4\n"


def read(folder, name, content, titles=("Ada Lovelace",)):
    (folder / name).write_bytes(content)
    vectors = read_entity_vectors(str(folder / name), titles)
    return {title: vector.tolist() for title, vector in vectors.items()}


@pytest.fixture(scope="module")
def model(wikipedia2vec_files):
    from wikipedia2vec import Wikipedia2Vec

    return Wikipedia2Vec.load(wikipedia2vec_files["pickle"])


@pytest.mark.parametrize("form", ["pickle", "default", "word2vec", "glove"])
def test_obama_from_a_trained_model(wikipedia2vec_files, model, form):
    titles = {"Barack Obama", "barack obama", "Nobody At All"}
    vectors = read_entity_vectors(wikipedia2vec_files[form], titles)
    expected = model.get_entity_vector("Barack Obama")
    assert list(vectors) == ["Barack Obama"]
    assert vectors["Barack Obama"].dtype == np.float32
    assert np.abs(expected).max() > 0.01
    # The text forms keep three decimals.
    np.testing.assert_allclose(vectors["Barack Obama"], expected, atol=6e-4)


def test_the_pickle_resolves_redirects(wikipedia2vec_files, model):
    assert model.get_entity("AynRand", resolve_redirect=False) is None
    vectors = read_entity_vectors(wikipedia2vec_files["pickle"], ["AynRand", "Ayn Rand"])
    np.testing.assert_array_equal(vectors["AynRand"], vectors["Ayn Rand"])


@given(
    titles=st.lists(st.from_regex(r"[A-Zé]( ?[a-z1/(]){0,5}", fullmatch=True), unique=True),
    form=st.sampled_from(["default", "word2vec", "glove"]),
)
def test_text_gives_the_wanted_titles_and_no_others(tmp_path_factory, titles, form):
    titles = ["First one", *titles]
    lines = [f"{len(titles)} 2"] * (form == "word2vec")
    for row, title in enumerate(titles):
        name = f"{title}\t" if form == "default" else f"{title.replace(' ', '_')} "
        lines.append(f"ENTITY/{name}{row} -0.5")
    content = "\n".join(lines).encode()
    vectors = read(tmp_path_factory.getbasetemp(), "model.txt", content, [*titles[::2], "absent"])
    assert vectors == {title: [titles.index(title), -0.5] for title in titles[::2]}


def test_compressed_text_is_read_and_a_word_is_no_entity(tmp_path):
    vectors = read(tmp_path, "model.txt.bz2", bz2.compress(SMALL), ["AC/DC", "paris"])
    assert vectors == {"AC/DC": [3, 4]}


def test_unwanted_lines_are_not_parsed(tmp_path):
    assert read(tmp_path, "model.txt", SMALL.replace(b"3 4", b"x y")) == {"Ada Lovelace": [1, 2]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("glove.txt", b"the 1 2\n", "no line begins with ENTITY/"),
        ("model.txt", SMALL.replace(b"1 2", b"1"), "line 3"),
        ("model.txt", SMALL.replace(b"3 2", b"9 2"), "promises 9 vectors but holds 3"),
        ("model.txt", SMALL[4:-3], "ends in the middle"),
        ("model.txt.bz2", bz2.compress(SMALL)[:-9], "cannot read"),
        ("model.bin", b"\x80\x04\x95", "cannot read"),
        ("model.pkl.bz2", b"", "bunzip2"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, name, content, cause):
    with pytest.raises(MeanRayError, match=cause):
        read(tmp_path, name, content)


def test_a_damaged_pickle_is_refused(tmp_path):
    pytest.importorskip("wikipedia2vec")
    with pytest.raises(MeanRayError, match="not a Wikipedia2Vec pickle"):
        read(tmp_path, "model.pkl", SMALL)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(MeanRayError, match=r"no Wikipedia2Vec file at .*absent\.pkl"):
        read_entity_vectors(str(tmp_path / "absent.pkl"), [])


def test_without_the_library_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wikipedia2vec", None)
    with pytest.raises(MeanRayError, match="pip install wikipedia2vec"):
        read(tmp_path, "model.pkl", b"")
