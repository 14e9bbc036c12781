from mean_ray.answers import answer_columns


def test_a_refusal_has_the_columns_of_a_prediction():
    aspects = [{"name": "Helen Varga"}, {"name": "Martin Oakes"}]
    answer = {"label": "a", "probabilities": {"a": 0.75, "b": 0.25}, "aspects": aspects}
    columns = answer_columns(answer | {"unread": 0.1}, ["a", "b"])
    assert columns == {
        "predicted_label": "a",
        "probability_a": 0.75,
        "probability_b": 0.25,
        "aspects": "Helen Varga; Martin Oakes",
        "unread": 0.1,
        "error": None,
    }
    refused = answer_columns({"error": "empty"}, ["a", "b"])
    assert refused == dict.fromkeys(columns) | {"error": "empty"}
