import re
import resource
import signal

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from helpers import ROOT
from lhc_anomaly.report.pages import Section, html_page, markdown_page
from lhc_anomaly.report.scorecard import scorecard
from lhc_anomaly.report.style import figure_files, panels
from lhc_anomaly.tables import read_columns, read_notes, write_table

HOSTILE = r"<script>&$\frac{$ | *"


def test_a_full_disk_leaves_the_old_table_and_no_scraps(tmp_path):
    path = tmp_path / "table.parquet"
    write_table(path, {"x": [1.0]}, {"events": 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_table(path, {"x": np.random.default_rng(0).random(100_000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert list(tmp_path.iterdir()) == [path]
    assert read_columns(path)["x"].tolist() == [1.0] and read_notes(path) == {"events": 1}


def test_users_text_stays_text(tmp_path):
    sections = [Section(HOSTILE, HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE]}))]
    assert "<script>" not in html_page(HOSTILE, sections)
    assert markdown_page("", sections).endswith(r"| \<script>&\$\\frac{\$ \| \* |" + "\n")
    with figure_files([tmp_path / "a.png"], HOSTILE) as figure:
        list(panels(figure, pd.DataFrame({"title": [HOSTILE]}), "title"))
    assert imread(tmp_path / "a.png").min() < 0.1


def test_verdicts():
    claims = [
        {"about": 10, "key": "close"},
        {"about": 10, "key": "close", "tolerance": 0.05},
        {"about": 10, "key": "wide"},
        {"above": 12, "key": "close"},
        {"below": 12, "key": "close"},
        {"about": 10, "key": "absent"},
        {"about": 10},
    ]
    values = {"close": {"value": 11}, "wide": {"value": 20, "value_low": 9, "value_high": 30}}
    card = scorecard([claim | {"claim": ""} for claim in claims], values, "demo")
    assert card.verdict.tolist() == [
        "agrees",
        "differs",
        "agrees",
        "differs",
        "agrees",
        "not run",
        "quoted",
    ]


def test_the_example_in_the_python_page_runs():
    namespace = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1], namespace
    )
    assert namespace["scores"].shape == (200,) and len(namespace["most_unusual"]) == 10


def test_axes_get_symbols_unless_the_user_names_them(tmp_path):
    labels = "jet1_tau3_over_tau2", "m_mumu [GeV]", "met", HOSTILE
    with figure_files([tmp_path / "a.png"], "", names={"met": "$mine"}) as figure:
        for panel, label in zip(figure.subplots(4), labels, strict=True):
            panel.set_xlabel(label, parse_math=False)
    shown = [panel.get_xlabel() for panel in figure.axes]
    assert shown == [r"Jet 1 $\tau_{32}$", r"$m_{\mu \mu }$ [GeV]", "$mine", HOSTILE]
    assert not figure.get_suptitle()
