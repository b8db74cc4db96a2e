import re
import subprocess
import sys
import typing

import pytest
from pydantic import BaseModel

from helpers import ROOT, default_config
from lhc_anomaly.cli.arguments import build_snakemake_arguments
from lhc_anomaly.config import Config, load_config
from lhc_anomaly.config.labels import format_data_label
from lhc_anomaly.config.loading import read_settings
from lhc_anomaly.config.locations import Locations
from lhc_anomaly.errors import InputError

PERIOD = {"files": "a.csv", "luminosity_fb": 10}


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda p: p.name)
def test_shipped_files_are_valid_and_say_where_their_data_is_from(path):
    below = [ROOT / "config/simulated.yaml"] if "config/simulated.yaml " in path.read_text() else []
    config = load_config(read_settings([ROOT / "config/config.yaml", *below, path], ()))
    public = config.samples["main"].files[0].startswith("public:")
    assert ("public files" in format_data_label(config, "dijet")) == public


def test_text_is_coerced():
    changes = dict(bdt={"members": "7", "learning_rate": "1e-3"}, search={"blind": "false"})
    config = load_config(
        default_config(**changes, dijet={"sb_percent": "0.5", "sizes": {"a1": "1e5"}}, pathvars={})
    )
    assert (config.bdt.members, config.bdt.learning_rate) == (7, 0.001)
    assert (config.dijet.sb_percent, config.dijet.sizes.a1) == ([0.5], 100_000)
    assert config.search.blind is False


def test_all_faults_come_in_one_message():
    with pytest.raises(InputError) as error:
        load_config(default_config(bdt={"member": 7}, dijet={"sizes": {"a1": -5}}, sed=1))
    lines = str(error.value).splitlines()
    assert lines[1] == "  bdt.member: unknown key; did you mean 'members'?"
    assert lines[2].startswith("  dijet.sizes.a1: input should be greater than") and len(lines) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dijet": {"signal_region_gev": [3700, 3300]}}, "low < high"),
        ({"dijet": {"features": ["ot5", "ot5"]}}, "listed twice"),
        ({"dijet": {"features": ["tau57"]}}, "unknown feature set 'tau57'"),
        ({"dijet": {"signals": ["rnd3"]}}, "no entry in signal_definitions"),
        ({"search": {"sample": "mine"}}, "no sample 'mine'"),
        ({"search": {"sample": "main", "reference": "main"}}, "must differ"),
        ({"aqgc": {"source": "files"}}, "no entry for sm, ttbar, V0"),
        ({"aqgc": {"signal_events": 1900}}, "exceeds pool_events"),
        ({"aqgc": {"backgrounds": ["sm", "wz"]}}, "no entry for wz"),
        ({"aqgc": {"signals": ["V0"]}}, "a name of its own"),
        ({"aqgc": {"files": {"wz": {"files": "a"}}}}, "list it under backgrounds or signals"),
        ({"aqgc": {"files": {"ew": {"files": "a"}}}}, "files.ew needs a cross_section_fb"),
        ({"dijet": {"reduced": {"ensembles": 1, "members": {"btd": 1}}}}, "unknown classifier"),
        ({"dijet": {"features": ["ot401"]}}, "there are 400"),
        ({"dijet": {"features": ["ot5@forest"]}}, "unknown classifier 'forest'"),
        ({"blocks": {"taus": "a.py:f"}}, "name of a built-in block"),
        ({"embedding": {"grid": [2, 2], "weights": [1]}}, "1 weights for 4 points"),
        ({"samples": {"main": {"periods": {"a": PERIOD}}}}, "both files and periods"),
        ({"samples": {"a": {"periods": {"b": {"files": "c"}}}}}, "b.luminosity_fb: is required"),
        ({"samples": {"main": {"systematics": {"pdf": {}}}}}, "exactly one of weights"),
        ({"samples": {"main": {"systematics": {"jer": {"samples": "up"}}}}}, "no sample 'up'"),
        ({"limits": {"theory": {"W'": {"xy": 3}}}}, "'xy' is not among the signals"),
        (
            {
                "jets": {"cuts": {"b": [0, 2]}},
                "search": {"blind": 1, "control_cuts": {"b": [0, 0]}},
            },
            "control_cuts.b overlaps",
        ),
        ({"study": "../x"}, "study: "),
        ({"simulation": {"dijet": {"two_prong": {"masses_gev": [500, 400, 200]}}}}, "X \\+ Y"),
    ],
)
def test_impossible_settings(changes, message):
    with pytest.raises(InputError, match=message):
        load_config(default_config(**changes))


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from keys_of(field.annotation)
    for argument in typing.get_args(annotation):
        yield from keys_of(argument)


def test_every_key_is_documented():
    quoted = " ".join(re.findall(r"`(.*?)`", (ROOT / "config/README.md").read_text()))
    assert set(keys_of(Config)) - set(re.findall(r"\w+", quoted)) == set()


def test_globs_and_odd_names_are_read_once_each(tmp_path):
    for name in ("b [1].root", "a 1.root"):
        (tmp_path / name).write_bytes(bytes(2500))
    locations = Locations(load_config(default_config(chunk_mb=0.001)), ROOT / "resources", "out")
    entries = [str(tmp_path / "b [1].root"), str(tmp_path / "*.root")]
    assert [file.path for file in locations.files(entries)] == [
        entries[0],
        str(tmp_path / "a 1.root"),
    ]
    assert [chunk.part for chunk in locations.chunks(entries)] == [0, 1, 2] * 2
    with pytest.raises(InputError, match="no such file"):
        locations.files([str(tmp_path / "*.h5")])


def test_the_command_puts_the_demo_under_the_users_settings():
    demo = str(ROOT / "config/demo.yaml")
    assert build_snakemake_arguments(["demo", "aqgc"])[:5] == [
        "aqgc",
        "--configfile",
        demo,
        "--cores",
        "all",
    ]
    arguments = build_snakemake_arguments(["demo", "--configfile=my.yaml", "--profile", "slurm"])
    assert arguments[:4] == ["demo", "--configfile", demo, "my.yaml"]
    assert arguments[5:] == [
        str(ROOT / "workflow/profiles/slurm"),
        "--snakefile",
        str(ROOT / "Snakefile"),
    ]


def test_the_command_reads_tabs_as_spaces_unless_they_are_mixed(tmp_path):
    def plan(text):
        (tmp_path / "my.yaml").write_bytes(text.encode())
        command = [sys.executable, "-c", "from lhc_anomaly.cli import main; main()", "demo"]
        options = ["--configfile", "my.yaml", "search_trials", "--dry-run", "--verbose"]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout + done.stderr

    saved = "\ufeffstudy:\tmine\t# why\r\nsearch:\r\n  # note\r\n\ttrials: {runs: 7}\t"
    assert re.search(r"trial +7\n.*results/mine/", plan(saved), re.DOTALL)
    assert "my.yaml, line 2: found character" in plan("search:\n\tfolds: 2\n  members: 3\n")


@pytest.mark.parametrize(
    ("search", "classifier"),
    [({}, "recommended"), ({"features": "masses"}, "bdt"), ({"classifier": "mlp"}, "mlp")],
)
def test_the_classifier_follows_the_features_unless_it_is_named(search, classifier):
    config = load_config(default_config(search=search))
    assert config.recipe(config.search.features, config.search.classifier)[1] == classifier


def typed(tmp_path, text, *arguments):
    (tmp_path / "my.yaml").write_text(text)
    return load_config(
        read_settings([ROOT / "config/config.yaml", tmp_path / "my.yaml"], arguments)
    )


@pytest.mark.parametrize("name", ["2024_01", "1.10", "010", "1e3", "no", "0x1F", "2024-01-05", "7"])
def test_names_stay_as_they_were_typed(tmp_path, name):
    config = typed(tmp_path, f"study: {name}\nsamples:\n  {name}: {{files: a.h5}}")
    assert config.study == name and name in config.samples
    assert typed(tmp_path, "", f"study={name}").study == name


def test_empty_values_and_null(tmp_path):
    text = "label:\nbdt:\nseed: 010\nsearch: {calibration_sample: extra}"
    config = typed(tmp_path, text, "search={calibration_sample: null, blind: yes}")
    assert (config.label, config.bdt.members, config.seed) == ("", 50, 10)
    assert config.search.calibration_sample is None and config.search.blind
    with pytest.raises(InputError, match="line 3: bdt is set twice"):
        typed(tmp_path, "bdt: {members: 2}\nseed: 1\nbdt: {leaves: 7}")


def test_options_of_own_classifiers_get_their_types(tmp_path):
    options = "{a: 1e-3, b: 0.10, c: [7, 1_000], d: null, e: true, f: gini, g: {0: 2}}"
    config = typed(tmp_path, f"classifiers: {{x: {{estimator: a.B, options: {options}}}}}")
    expected = dict(a=0.001, b=0.1, c=[7, 1000], d=None, e=True, f="gini", g={0: 2})
    assert config.classifiers["x"].options == expected


def test_only_real_keys_are_suggested():
    with pytest.raises(InputError) as error:
        load_config(default_config(bdt={"depth": 1, "depths": 2}, samples={"a": {"file": "a.h5"}}))
    assert "'depth" not in str(error.value) and "did you mean 'files'" in str(error.value)


def test_the_users_sample_is_searched_unless_there_are_several():
    def sample(**changes):
        return load_config(default_config(**changes)).sample_of("search")

    two = {"mine": {"files": "a.h5"}, "quiet": {"files": "b.h5"}}
    assert sample() == "main" and sample(samples={"mine": two["mine"]}) == "mine"
    assert sample(samples=two, search={"calibration_sample": "quiet"}) == "mine"
    with pytest.raises(InputError, match=r"set search\.sample to one of your samples: mine, quiet"):
        sample(samples=two)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--configfile a.yaml b.yaml search", "search --configfile a.yaml b.yaml"),
        ("--config seed=1 outliers -n limits", "outliers limits --config seed=1 -n"),
        ("--configfile a.yaml results/a/b.png", "results/a/b.png --configfile a.yaml"),
        ("--directory search --forcerun dijet", "--directory search --forcerun dijet"),
    ],
)
def test_targets_may_stand_after_options(typed, meant):
    assert build_snakemake_arguments(typed.split())[:-4] == meant.split()


def test_a_reduced_study_keeps_the_full_ensembles_where_asked():
    reduced = {"ensembles": 3, "members": {"bdt": 4}, "except_sb_percent": 0.5}
    effort = load_config(default_config(dijet={"reduced": reduced})).effort
    assert effort("rnd1", 0.5, "ot5", "bdt") == (10, 50)
    assert effort("rnd1", 0.5, "ot5", "mlp") == (3, 10)
    others = ("rnd2", 0.5, "ot5"), ("rnd1", 1, "ot5"), ("rnd1", 0.5, "ot5_alone")
    assert [effort(*curve, "bdt") for curve in others] == [(3, 4)] * 3
