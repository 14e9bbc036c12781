import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.vocab import Vocab

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.storage import Location
from mean_ray.text.vectors import WordVectors, load_vectors

WORDS = ["us", "US", "n't", "n’t", "“"]
TABLE = np.arange(1, 11, dtype=np.float32).reshape(5, 2)


def load_text(folder, content):
    (folder / "vectors.txt").write_bytes(content)
    return load_vectors(str(folder / "vectors.txt"))


def test_a_word_finds_its_own_row_then_its_lower_case_one():
    assert WordVectors(WORDS, TABLE).rows(["US", "Us", "us", "them"]).tolist() == [1, 0, 0, -1]


def test_curly_quotes_find_the_straight_form_where_there_is_one():
    assert WordVectors(WORDS, TABLE).rows(["n’t", "N’T", "“"]).tolist() == [2, 2, 4]


def test_an_unknown_word_is_zeros():
    vectors = WordVectors(WORDS, TABLE)
    assert vectors.embed(["them", "“"]).tolist() == [[0, 0], [9, 10]]
    assert (vectors.embed([]).shape, vectors.embed([]).dtype) == ((0, 2), np.float32)


def test_the_digest_follows_words_and_numbers():
    variants = [(WORDS, TABLE), (WORDS[::-1], TABLE), (WORDS, TABLE + np.eye(5, 2))]
    assert len({WordVectors(*variant).digest for variant in variants}) == 3


def test_parquet_keeps_shared_rows_and_the_digest(tmp_path):
    vectors = WordVectors({"b": 3, "a": 0, "c": 3}, TABLE)
    file = Location.of(tmp_path / "vectors.parquet")
    file.write_table(vectors.to_table())
    copy = WordVectors.from_table(file.read_table())
    assert (copy.index, copy.digest) == (vectors.index, vectors.digest)


def test_using_vectors_takes_numpy_alone():
    script = (
        "import pickle, sys; pickle.load(sys.stdin.buffer).embed(['us']);"
        "print({'spacy', 'requests', 'rattler', 'pyarrow'} & set(sys.modules))"
    )
    pickled = pickle.dumps(WordVectors(WORDS, TABLE))
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled) == b"set()\n"


@given(
    words=st.lists(st.from_regex(r"[a-zé.\xa0\x85]+", fullmatch=True), unique=True),
    header=st.booleans(),
    ending=st.sampled_from(["\n", " \n", "\r\n"]),
)
def test_text_files_are_read_exactly(tmp_path_factory, words, header, ending):
    words = ["THE", *words]
    table = np.random.default_rng(0).normal(size=(len(words), 3)).astype(np.float32)
    lines = [f"{len(words)} 3"] * header
    lines += [" ".join([word, *map(str, row)]) for word, row in zip(words, table, strict=True)]
    vectors = load_text(tmp_path_factory.getbasetemp(), (ending.join(lines) + ending).encode())
    np.testing.assert_array_equal(vectors.embed(words), table)


def test_a_repeated_word_keeps_its_first_vector(tmp_path):
    assert load_text(tmp_path, b"a 1 2\na 3 4\n").embed(["a"]).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no vectors"),
        (b"word\n", "line 1"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1\nb 1 2\nc 1 2\n", "line 2"),
        (b"a 1 2\nb 1 nan\n", "line 2"),
        (b"a 1,5 2,5\n", "line 1"),
        (b"3 2\na 1 2\n", "promises 3 vectors but holds 1"),
        (b"1 2\na \xff\xfe\x00\x80", "UTF-8"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, cause):
    with pytest.raises(MeanRayError, match=cause):
        load_text(tmp_path, content)


@pytest.mark.parametrize("source", ["en_core_web_sm", "no-such-file.txt"])
def test_a_source_without_vectors_points_to_one_with(source):
    with pytest.raises(MeanRayError, match="en_core_web_lg"):
        load_vectors(source)


def test_a_pipelines_vectors_are_spacys_first_time_and_after(tmp_path, monkeypatch):
    pipeline = locate("en_core_web_md")
    (tmp_path / "en_core_web_md").symlink_to(pipeline)
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path))
    words = ["the", "Obama", "n't", "café", ",", "zzqqxx"]
    vocabulary = Vocab().from_disk(pipeline / "vocab", exclude=["strings", "lookups"])
    expected = [vocabulary.get_vector(word) for word in words]

    first, second = load_vectors("en_core_web_md"), load_vectors("en_core_web_md")
    assert len(second.index) == len(first.index)
    assert all(second.index[word] == first.index[word] for word in list(first.index)[::100])
    shipped = pickle.dumps(second)
    assert len(shipped) > second.table.nbytes
    for vectors in (first, second, pickle.loads(shipped)):
        np.testing.assert_array_equal(vectors.embed(words), expected)
        assert vectors.digest == "5905669035206edd"


def test_the_default_vectors_are_memory_mapped_and_keep_the_digest_that_bundles_pin():
    vectors = load_vectors("en_core_web_lg")
    assert isinstance(vectors.table.base, np.memmap)
    assert (vectors.width, vectors.digest) == (300, "0ce55b9bfdfd080f")
