import copy

import numpy as np
import pytest


@pytest.mark.parametrize("form", ["pickle", "default", "word2vec"])
def test_wikipedia2vec_initialises_obamas_vector(
    small, wikipedia2vec_files, form, tmp_path, capsys
):
    from wikipedia2vec import Wikipedia2Vec

    with_obama = copy.copy(small)
    with_obama.corpus = small.prepare(
        tmp_path, lambda text: text.replace("Martin Holloway", "Barack Obama")
    )
    start = with_obama.pretraining({"pretrain.wikipedia2vec": wikipedia2vec_files[form]}).start
    expected = Wikipedia2Vec.load(wikipedia2vec_files["pickle"]).get_entity_vector("Barack Obama")
    vectors = start.space.entities.detach().numpy()
    # The text forms keep three decimals.
    np.testing.assert_allclose(vectors[start.entity_numbers["Barack Obama"]], expected, atol=5.1e-4)
    assert np.linalg.norm(vectors, axis=1).min() > 0
    assert "Wikipedia2Vec covers 1 of the corpus's" in capsys.readouterr().err
