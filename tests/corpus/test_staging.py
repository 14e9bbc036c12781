"""However its reading is shared out, a corpus gives what one process would read."""

import pickle
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mean_ray.corpus import pieces
from mean_ray.corpus.conversion import OneByOne
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.staging import stage_corpus, staging_in
from mean_ray.corpus.statistics import statistics_of
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

STORY = "The council voted on the budget for the coming year, in round {}."
TEXTS = [STORY.format(number) for number in range(700)]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    for name, value in {"SMALL_BYTES": 0, "PIECE_ROWS": 110, "PIECE_BYTES": 2000}.items():
        monkeypatch.setattr(pieces, name, value)
    monkeypatch.setattr(pieces, "PIECE_FILES", 2)


class Workers(OneByOne):
    """Notes the size of each thing that they have written."""

    def __init__(self):
        self.written = []

    def convert(self, convert, shards):
        yield from super().convert(*pickle.loads(pickle.dumps((convert, shards))))
        self.written += [shard.target.stamp()[0] for shard in shards]


def write(file, texts, row_group=None, **columns):
    file.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"text": texts, **columns}), file, row_group)
    return file


def read_alike(place, tmp_path, workers=None):
    corpus, workers = open_corpus(str(place)), workers or Workers()
    with staging_in(Location.of(tmp_path / "work")) as folder:
        staged = stage_corpus(corpus, workers, folder)
        assert list(staged.excerpt(staged)) == list(corpus)
        assert staged.statistics == statistics_of(corpus)
    assert list((tmp_path / "work").iterdir()) == []
    return [bool(size) for size in workers.written]


@pytest.mark.parametrize(("row_group", "slices"), [(None, 6), (300, 5), (30, 6)])
def test_workers_read_a_parquet_file_in_slices(tmp_path, row_group, slices):
    texts = [*TEXTS[:400], "Short.", *TEXTS[401:]]
    labels = ["left", "Right"] * 350
    file = write(tmp_path / "news.parquet", texts, row_group, label=labels)
    assert read_alike(file, tmp_path) == [True] * slices


def test_a_blank_row_moves_the_later_ids_as_it_does_in_one_process(tmp_path):
    file = write(tmp_path / "news.parquet", [*TEXTS[:50], None, *TEXTS[:200]])
    assert read_alike(file, tmp_path) == [False, True, True]


def test_bad_rows_keep_their_places_even_if_they_fill_a_slice(tmp_path):
    titles = [None] * 120 + [["a list"]] * 120
    file = write(tmp_path / "news.parquet", TEXTS[:240], title=titles)
    assert read_alike(file, tmp_path) == [True, False, True]
    assert "row 240:" in list(open_corpus(str(file)))[-1].error


def test_a_folder_is_read_by_groups_of_files_and_slices_of_large_ones(tmp_path):
    folder = tmp_path / "news"
    write(folder / "d.parquet", TEXTS[:330])
    write(folder / "e.parquet", TEXTS[:5])
    (folder / "f.parquet").write_bytes(b"PAR1" + b"damaged" * 500)
    (folder / "c.jsonl").write_text('{"text": "Half an emoji: \\ud83d"}\n{"text": \n')
    for name in "ab":
        (folder / f"{name}.txt").write_text(TEXTS[0])
    assert read_alike(folder, tmp_path) == [True] * 7


def test_a_file_that_fails_in_a_folder_is_one_refusal(tmp_path):
    pq.write_table(pa.table({"words": TEXTS[:220]}), write(tmp_path / "news/a.parquet", []))
    assert read_alike(tmp_path / "news", tmp_path) == [False, False, True]


def test_a_prepared_corpus_is_read_by_its_shards(small, tmp_path):
    assert read_alike(small.corpus.folder, tmp_path) == [True, True]


@pytest.mark.parametrize(
    ("table", "message"),
    [({"words": TEXTS}, "row 1: no 'text' column"), ({"text": [""] * 300}, "holds no articles")],
)
def test_a_bad_file_fails_as_it_does_in_one_process(tmp_path, table, message):
    pq.write_table(pa.table(table), tmp_path / "news.parquet")
    with pytest.raises(MeanRayError, match=message):
        read_alike(tmp_path / "news.parquet", tmp_path)


def test_the_driver_reads_what_workers_have_another_version_of(tmp_path):
    ours = write(tmp_path / "news.parquet", TEXTS[:220])

    class Elsewhere(Workers):
        def convert(self, convert, shards):
            shutil.move(ours, tmp_path / "aside")
            write(ours, TEXTS[300:600])
            yield from super().convert(convert, shards)
            shutil.move(tmp_path / "aside", ours)

    assert read_alike(ours, tmp_path, Elsewhere()) == [False] * 3
