import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def wikipedia2vec_files(real_data, tmp_path_factory):
    """A model of 206 real pages: its `pickle`, `default`, `word2vec` and `glove` paths."""
    library = pytest.importorskip("wikipedia2vec")
    folder = tmp_path_factory.mktemp("wikipedia2vec")
    files = {"pickle": str(folder / "model.pkl")}
    options = "--min-entity-count 2 --word-neg-power 0 --dim-size 32 --iteration 1 --pool-size 1"
    program = Path(sys.executable).with_name("wikipedia2vec")
    dump = real_data / "wikipedia/enwiki-gensim-shortened.xml.bz2"
    subprocess.run([program, "train", dump, files["pickle"], *options.split()], check=True)
    model = library.Wikipedia2Vec.load(files["pickle"])
    for form in ("default", "word2vec", "glove"):
        files[form] = str(folder / f"{form}.txt")
        model.save_text(files[form], form)
    return files
