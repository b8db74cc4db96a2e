"""Check a finished demo: python tests/check_demo.py RESULTS [REPORT_HTML]"""

import re
import sys
from pathlib import Path

import pandas as pd

results = Path(sys.argv[1])

figures = sorted(results.glob("figures/*.parquet"))
assert len(figures) == 23, figures
assert all(
    table.with_suffix(s).stat().st_size > 5000 for table in figures for s in (".png", ".pdf")
)

max_si = pd.read_parquet(results / "dijet/max_si.parquet").query("classifier != 'mlp'")
ample = max_si[max_si.sb_percent == max_si.sb_percent.max()]
median = ample.groupby(["features", "signal"]).max_si.median()
assert (median["baseline"] > 5).all() and (median["ot5_per_jet"] > median["baseline"]).all(), median

significance = pd.read_parquet(results / "aqgc/significance.parquet")
assert (significance.s_hat > 0.1).all(), significance
limits = pd.read_parquet(results / "aqgc/limits.parquet").query("method == 'cls'")
assert limits.alpha_limit.between(1e-3, 10).all(), limits
excluded = limits.pivot_table("cross_section_limit_fb", "vertex", "selection")
assert (excluded.recommended < excluded.forest).all(), excluded

scorecard = pd.read_parquet(results / "dijet/scorecard.parquet")
assert scorecard[scorecard.claim.str.contains("POT")].verdict.tolist() == ["agrees"]

excess = pd.read_parquet(results / "search/excess.parquet").iloc[0]
assert excess.global_z > 5 and abs(excess.mjj_gev - 3500) < 150, excess

limit = limits.query("selection == 'recommended'").alpha_limit.item()
assert f"V0: expected {limit:.2g} TeV^-2" in (results / "aqgc/answer.txt").read_text()
assert f"baseline {median['baseline'].item():.1f}," in (results / "dijet/answer.txt").read_text()

if len(sys.argv) > 2:
    report = Path(sys.argv[2]).read_text()
    assert "Unknown target" not in report
    assert "Mean path length of one random event" in report, "a figure's caption"
    assert "scorecard.html" in report and "provenance.html" in report
    assert not re.search(r"<(script|link|img)[^>]+(src|href)=[\"']https?:", report)
print(f"{results} is whole, and all three methods work in it.")
