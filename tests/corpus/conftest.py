import io

import pytest

from tests.corpus.imitations import CASES, read


@pytest.fixture(params=["named", "piped"])
def given(request, monkeypatch, tmp_path):
    """Reads a file by its name, and again through a pipe."""

    def read_as_given(name, content=None, *options):
        content = (CASES / name).read_bytes() if content is None else content
        content = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(content)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read("-" if request.param == "piped" else tmp_path / name, *options)

    return read_as_given
