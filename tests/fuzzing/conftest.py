import os

import pytest

from tests.fuzzing.oracle import Aslref, OurExecutor


@pytest.fixture
def oracle(tmp_path):
    return Aslref(os.environ["ASLREF"], tmp_path) if os.environ.get("ASLREF") else OurExecutor()
