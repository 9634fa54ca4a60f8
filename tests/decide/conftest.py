import lenders
import pytest


@pytest.fixture
def lender(tmp_path):
    return lenders.lender(tmp_path)
