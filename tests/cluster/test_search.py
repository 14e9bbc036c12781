from mean_ray.cluster.search import Search
from mean_ray.config.space import Range
from mean_ray.storage import Location

SPACE = {
    "model.word_heads": [1, 2, 4],
    "model.width": Range(8, 16, log=False),
    "train.learning_rate": Range(0.0003, 0.005, log=True),
}


def ended_with(loss):
    return {"best_loss": loss, "history": [{"epoch": 1, "best_loss": loss}]}


def test_a_search_goes_on_with_the_trials_that_did_not_end_well(tmp_path):
    first = Search(SPACE, 0, Location.of(tmp_path))
    proposed = {name: first.suggest(name) for name in ("done", "failed", "cut-short")}
    first.on_trial_complete("done", ended_with(0.5))
    first.on_trial_complete("failed", error=True)

    second = Search(SPACE, 0, Location.of(tmp_path))
    (finished,) = second.finished
    assert (finished.id, finished.settings) == ("done", proposed["done"]["settings"])
    assert finished.history == ended_with(0.5)["history"]
    again = [second.suggest(name) for name in ("a", "b")]
    assert again == [proposed["failed"], proposed["cut-short"]]
    new = second.suggest("c")
    assert new["id"] == "c"
    assert new["settings"] not in [one["settings"] for one in proposed.values()]

    second.on_trial_complete("a", ended_with(0.4))
    third = Search(SPACE, 0, Location.of(tmp_path))
    assert [outcome.id for outcome in third.finished] == ["done", "failed"]


def test_proposals_keep_to_the_space_and_learn_from_an_earlier_run(tmp_path):
    rates = []
    for number in range(30):
        search = Search(SPACE, 0, Location.of(tmp_path))
        settings = search.suggest(str(number))["settings"]
        assert settings["model.word_heads"] in (1, 2, 4)
        assert type(settings["model.width"]) is int and 8 <= settings["model.width"] <= 16
        rates.append(settings["train.learning_rate"])
        search.on_trial_complete(str(number), ended_with(rates[-1]))
    assert 0.0003 <= min(rates) <= max(rates) <= 0.005
    assert sum(rate < 0.0007 for rate in rates[-10:]) >= 7
