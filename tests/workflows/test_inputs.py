import threading
from dataclasses import asdict, replace

import pytest

from mean_ray.config.settings import configure
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.statistics import statistics_of, unchanged
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location
from mean_ray.training.networks.recipe import NetworksRecipe
from mean_ray.training.preparation import Preparation
from mean_ray.work_folder import alone_in, work_beside


def test_the_key_follows_the_articles_and_the_settings_that_matter(tmp_path):
    def key(text, changes):
        (tmp_path / "news.csv").write_text(
            f"text\nThe council voted on the budget for the coming year. {text}\n"
        )
        return Preparation.plan(
            open_corpus(str(tmp_path / "news.csv")), configure(changes)
        ).summary.key

    first = key("One.", {})
    assert key("One.", {"seed": 1, "model.width": 3, "linking.timeout": 1}) == first
    assert first not in (key("Two.", {}), key("One.", {"linking.ner_words": 5}))


def test_a_prepared_corpus_is_used_as_it_is_unless_its_settings_are_changed(small):
    folder, vectors = str(small.corpus.folder), {"vectors": small.settings["vectors"]}
    assert NetworksRecipe(folder, vectors).source.prepared(small.job) == small.corpus
    changed = NetworksRecipe(folder, vectors | {"corpus.split_seed": 1})
    assert isinstance(changed.source, Preparation)
    assert changed.config.linking.ner_words == 0


def test_pretrained_vectors_bring_their_settings_and_names(small, tmp_path):
    folder = Location.of(tmp_path / "vectors")
    small.parts().save(folder, {"data": asdict(small.corpus.summary)})
    assert NetworksRecipe(str(small.corpus.folder), {}, folder).source.corpus == small.corpus
    other = NetworksRecipe("sample:test", {"model.width": 5}, folder)
    assert other.source.known_aliases.to_table() == small.aliases.to_table()
    assert (other.vectors.width, other.config.model.width) == (16, 5)
    with pytest.raises(MeanRayError, match="was pretrained with vectors="):
        NetworksRecipe("sample", {"vectors": "en_core_web_lg"}, folder)
    with pytest.raises(MeanRayError, match=r"corpus\.split_seed=0"):
        NetworksRecipe("sample", {"corpus.split_seed": 1}, folder)
    assert (
        NetworksRecipe("sample:test", {"corpus.split_seed": 1}, folder).config.corpus.split_seed
        == 1
    )


def test_pretrained_vectors_tell_no_folder_and_still_know_their_file(small, tmp_path):
    folder, settings = Location.of(tmp_path / "vectors"), small.settings
    corpus = replace(
        small.corpus, summary=replace(small.corpus.summary, source=f"{tmp_path}/a.csv")
    )
    NetworksRecipe(str(corpus.folder), settings).pretrain(corpus, small.job, folder)
    assert str(tmp_path.parent) not in (tmp_path / "vectors/pretrained.json").read_text()
    assert NetworksRecipe(str(corpus.folder), settings, folder).vectors.width == 16


def test_articles_that_change_after_the_survey_are_noticed():
    digest = statistics_of([Article("One.")]).digest
    assert list(unchanged([Article("One.")], digest)) == [Article("One.")]
    with pytest.raises(MeanRayError, match="changed while"):
        list(unchanged([Article("One."), Article("Two.")], digest))


def test_a_second_command_waits_its_turn_at_a_folder(tmp_path):
    folder, events = Location.of(tmp_path), []

    def second():
        with alone_in(folder):
            events.append("second")

    with alone_in(folder):
        waiting = threading.Thread(target=second)
        waiting.start()
        waiting.join(0.2)
        events.append("first")
    waiting.join()
    assert events == ["first", "second"]


def test_work_files_never_leave_the_bucket():
    bucket = Location(None, "bucket", "s3")
    assert str(work_beside(bucket / "model")) == "s3://bucket/mean-ray-work"
    with pytest.raises(MeanRayError, match="name a folder in it: s3://bucket/model"):
        work_beside(bucket)
