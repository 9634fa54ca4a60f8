import noted_loans
import pytest

import aboveboard


@pytest.fixture(scope="package", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABOVEBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="package")
def reader(tmp_path_factory, own_cache):
    return noted_loans.train_reader(tmp_path_factory.mktemp("readers") / "notes")


@pytest.fixture(scope="package")
def training(reader):
    """Arrears are a question, and the note's other topics are left for the advisory score."""
    features = {name: noted_loans.FEATURES[name] for name in ("bureau", "revenue", "arrears")}
    advisory = {"text": "note", "encoder": reader.with_name("notes-base")}
    return aboveboard.train(noted_loans.spec(reader, features, advisory=advisory), noted_loans.loans())


@pytest.fixture(scope="package")
def model(training, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    training.save(folder)
    return folder
