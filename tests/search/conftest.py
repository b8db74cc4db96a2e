import pandas as pd
import pytest

from helpers import ROOT, events_of, spectrum


@pytest.fixture(scope="session")
def qcd():
    return events_of(spectrum().query("label == 0")[:40_000])


@pytest.fixture(scope="session")
def signal():
    return events_of(pd.read_parquet(ROOT / "resources/search/two_prong.parquet"))
