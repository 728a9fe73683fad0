import pytest

from headseg_runtime import Segmenter


@pytest.fixture(autouse=True)
def loaded_once(segmenter, monkeypatch):
    """Loading the bundle takes longer than a small import."""
    monkeypatch.setattr(Segmenter, "load", lambda *_, **__: segmenter)
