import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mean_ray.corpus.shards import write_shards
from mean_ray.entities.choice import build_annotator
from mean_ray.storage import Location
from mean_ray.training.data_loader import WINDOW_SHARDS, DataLoader, ListLoader


@pytest.fixture(scope="module")
def loader(small, tmp_path_factory):
    """More shards than fit one window."""
    table = small.corpus.shards()[0].read_table()
    tables = [table.slice(3 * n, 3) for n in range(WINDOW_SHARDS + 4)]
    return DataLoader(
        write_shards(tables, Location.of(tmp_path_factory.mktemp("shards"))), held_out=False
    )


def ids(documents):
    return sorted(document.article.id for document in documents)


@settings(max_examples=12)
@given(size=st.integers(1, 70), workers=st.integers(1, 4), seed=st.integers(0, 9))
def test_workers_share_the_same_batches_and_no_article_is_lost(loader, size, workers, seed):
    alone = list(loader.shares(size, [seed]))
    teams = zip(*(loader.shares(size, [seed], r, workers) for r in range(workers)), strict=True)
    for whole, shares in zip(alone, teams, strict=True):
        assert ids(d for share in shares for d in share.examples) == ids(whole.examples)
        assert {share.batch_size for share in shares} == {len(whole.examples)}
    assert ids(d for share in alone for d in share.examples) == ids(loader)
    assert all(share.batch_size == size for share in alone[:-1])


def test_a_stored_document_equals_a_fresh_one(loader, small):
    stored = list(loader)
    annotate = build_annotator(small.parts().config, small.aliases, None)
    for old, new in zip(stored, annotate([d.article for d in stored]), strict=True):
        assert (old.tokens.words, old.mentions) == (new.tokens.words, new.mentions)
        assert old.tokens.sentence_lengths.tolist() == new.tokens.sentence_lengths.tolist()


@given(st.integers(0, 40), st.integers(1, 9), st.integers(1, 5))
def test_a_list_is_dealt_out_whole_in_the_same_batches(count, batch_size, workers):
    loader = ListLoader(range(count), [number % 7 for number in range(count)])
    alone = list(loader.shares(batch_size, [3]))
    dealt = zip(*(loader.shares(batch_size, [3], n, workers) for n in range(workers)), strict=True)
    for whole, shares in zip(alone, dealt, strict=True):
        assert sorted(one for share in shares for one in share.examples) == sorted(whole.examples)
    assert sorted(one for share in alone for one in share.examples) == list(range(count))
