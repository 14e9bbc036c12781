import pytest

# Model-written, in the published files' layouts.
BIAS = "regime\ndisgraceful\nso-called\n"
MPQA = """\
type=strongsubj len=1 word1=brave pos1=adj stemmed1=n priorpolarity=positive
type=strongsubj len=1 word1=disgraceful pos1=adj stemmed1=n m priorpolarity=negative
type=weaksubj len=1 word1=lies pos1=noun stemmed1=n polarity=positive priorpolarity=weakneg
type=weaksubj len=1 word1=think pos1=verb stemmed1=y priorpolarity=neutral
"""


@pytest.fixture
def lexicons(tmp_path, monkeypatch):
    folder = tmp_path / "data/lexicons"
    folder.mkdir(parents=True)
    (folder / "bias-lexicon.txt").write_text(BIAS)
    (folder / "subjclueslen1-HLTEMNLP05.tff").write_text(MPQA)
    monkeypatch.setenv("MEAN_RAY_DATA", str(folder.parent))
    return folder
