import pickle

from mean_ray.text import memo as module
from mean_ray.text.memo import Memo


def test_keeps_neither_long_texts_nor_too_many(monkeypatch):
    monkeypatch.setattr(module, "MOST", 3)
    memo = Memo(len)
    assert [memo["a" * length] for length in (1, 2, 3, 4, 1000)] == [1, 2, 3, 4, 1000]
    assert list(memo) == ["aaaa"]


def test_travels_empty():
    memo = Memo(len)
    assert memo["word"] == 4
    copy = pickle.loads(pickle.dumps(memo))
    assert (len(copy), copy["word"]) == (0, 4)
