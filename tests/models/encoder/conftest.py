import pytest
import tiny_models


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """Graphs are written afresh, so that the code that writes them is tested."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABOVEBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("tiny"), "bert", max_position_embeddings=64)
