"""From files without jets to the table that the search reads."""

import numpy as np
import pandas as pd

from helpers import Study
from lhc_anomaly.samples import Sample


def test_masses_and_histograms_reach_the_feature_table(tmp_path):
    rng = np.random.default_rng(0)
    muons = pd.DataFrame({"M": rng.normal(91, 0.3, 2000).round()})
    muons.to_csv(tmp_path / "mass.csv", index=False)
    muons.assign(met=rng.random(2000), ht=rng.random(2000)).to_csv(tmp_path / "more.csv")
    (tmp_path / "bins.csv").write_text("low,high,events\n80,90,7\n90,100,5\n")
    (tmp_path / "again.csv").write_text("low,high,events\n80,90,7\n90,100,5\n")
    files = {"mass": "mass.csv", "more": "more.csv", "bins": ["bins.csv", "again.csv"]}
    files["mixed"] = ["bins.csv", "mass.csv"]
    samples = {name: {"files": paths} for name, paths in files.items()}
    search = {"variable": "M", "features": ["met", "ht"], "sample": "more"}
    study = Study(tmp_path, {"samples": samples, "search": search})
    wanted = ["mass/recommended", "bins/recommended", "more/none", "more/list_met_ht", "mixed/none"]
    paths = [f"results/paper/search/features/more/{name}.parquet" for name in wanted]

    output = study.run(*paths, "--keep-going", fails=True)
    assert "mixes a histogram (bins.csv) with events (mass.csv)" in output
    mass, bins, none, listed = (Sample.read(tmp_path / path) for path in paths[:-1])
    assert mass.features == bins.features == none.features == []
    assert listed.features == ["met", "ht"] and np.array_equal(mass.columns["M"], muons.M)
    assert bins.is_histogram and bins.columns["events"].tolist() == [7, 5, 7, 5]
    assert [flow["selected"] for flow in bins.cut_flow] == [12, 12]
