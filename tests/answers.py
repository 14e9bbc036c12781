import pytest


def assert_same_answers(actual, expected):
    """Equal, but for rounding in the probabilities."""

    def loosely(view):
        changes = {"probabilities": pytest.approx(view["probabilities"], abs=1e-5)}
        if "label" in view:
            changes["unread"] = view.get("unread", 0)  # Format 1's answers lack it.
            if {"left", "right"} <= (shares := view["probabilities"]).keys():
                changes["score"] = pytest.approx(shares["right"] - shares["left"], abs=2e-5)
        if "hyperpartisan" in view:
            changes["hyperpartisan"] = pytest.approx(view["hyperpartisan"], abs=1e-5)
        if "aspects" in view:
            changes["aspects"] = [loosely(aspect) for aspect in view["aspects"]]
        return view | changes

    assert list(actual) == [view if "error" in view else loosely(view) for view in expected]
