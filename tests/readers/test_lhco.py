import gzip

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import DATA, external
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers import read_objects, read_particles

CLEAN = """\
   0     1     0
   1  1 -1.200  0.840  43.70  0.00 -1.0 0.0 0.00 0.0 0.0
   2  3  0.100  0.100  25.00  1.00  1.0 0.0 0.00 0.0 0.0
   3  4  0.310  2.733  72.00 22.84  9.0 0.0 0.00 0.0 0.0
   4  4  2.227 -1.730 308.76 82.13 34.0 1.0 0.55 0.0 0.0
   5  6  0.000  2.984  16.43  0.00  0.0 0.0 0.00 0.0 0.0
   0     2     0
   0     3     0
   1  2  0.500  1.000  20.00  0.11  1.0 0.0 0.00 0.0 0.0
   2  6  0.000  1.627  43.38  0.00  0.0 0.0 0.00 0.0 0.0
"""
AS_SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "tabs": "\n".join("\t".join(line.split()) for line in CLEAN.splitlines()),
    "blank lines": CLEAN.replace("\n", "\n \n\n"),
    "comments": "# größe\n" + CLEAN.replace("\n", " # note\n# 0 9 9\n"),
    "banner": "Run 7 of 13 TeV\n<header>\n  #  typ eta phi\n" + CLEAN,
    "markers": CLEAN.replace("   0     ", "BeginEvent 0\n 0\nBeginReco\n   0     "),
    "no final newline": CLEAN.rstrip(),
    "phi from 0 to 2 pi": CLEAN.replace("-1.730", repr(2 * np.pi - 1.73)),
    "repeated event numbers": CLEAN.replace("     2     0", "     1     0"),
    "exponents": CLEAN.replace("308.76", "3.0876D+02").replace("43.70", "+437e-1"),
}


def read(tmp_path, text, name="events.lhco"):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_objects(path)


def test_values(tmp_path):
    events = read(tmp_path, CLEAN)
    assert events.jets.pt.tolist() == [[308.76, 72.0], [], []]
    assert events.jets[0, 0].tolist() == dict(pt=308.76, eta=2.227, phi=-1.73, mass=82.13, btag=1)
    assert events.leptons.charge.tolist() == [[-1], [], [1]]
    assert events.leptons.flavour.tolist() == [[11], [], [13]]
    assert events.met.pt.tolist() == [16.43, 0, 43.38]


@pytest.mark.parametrize("variant", AS_SAVED)
def test_files_as_people_save_them(tmp_path, variant):
    assert ak.almost_equal(read(tmp_path, AS_SAVED[variant]), read(tmp_path, CLEAN), rtol=1e-12)


@pytest.mark.parametrize("size", [97, 98, 99, 256])
def test_block_edges_change_nothing(tmp_path, monkeypatch, size):
    clean = read(tmp_path, CLEAN)
    monkeypatch.setattr("lhc_anomaly.readers.lhco.BLOCK_BYTES", size)
    assert read(tmp_path, AS_SAVED["crlf"]).tolist() == clean.tolist()
    with pytest.raises(InputError, match="line 10:"):
        read(tmp_path, AS_SAVED["crlf"].replace("43.38", "oops"))


def test_weights_and_empty_files(tmp_path):
    weighted = CLEAN.replace("     2     0", "     2     0  0.25")
    assert read(tmp_path, weighted).weight.tolist() == [1, 0.25, 1]
    assert len(read(tmp_path, "")) == len(read(tmp_path, "# nothing\n")) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN[:-30], "line 10: .*cut off"),
        (CLEAN[: CLEAN.rindex("   2  6")], "line 8: .*no MET row"),
        (CLEAN.replace("43.70", "43,70"), "line 2: .*43,70"),
        (CLEAN.replace("72.00", "nan"), "line 4: .*finite"),
        (CLEAN.replace("72.00", "-72.0"), "line 4: pt is negative"),
        (CLEAN.replace("   2  3", "   2  5"), "line 3: .*type"),
        (CLEAN.replace("   3  4", " 3.4  4"), "line 4: .*dialect"),
        (CLEAN.partition("\n")[2], "line 1: .*before the first event"),
        ("pt;eta;phi\n", "line 1: .*not LHCO"),
        (CLEAN.encode("utf-16"), "NUL"),
        ("0 1 0\n" + "1 4 0 0 1 0 0 0 0 0 0\n" * 20_001, "line 1: over 20,000 objects"),
    ],
    ids=lambda value: value[-24:],
)
def test_errors_name_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"events.lhco: .*{message}"):
        read(tmp_path, text)


def test_damaged_and_absurd_archives(tmp_path):
    with pytest.raises(InputError, match=r"a\.lhco\.gz: cut off"):
        read(tmp_path, gzip.compress(CLEAN.encode())[:-20], "a.lhco.gz")
    with pytest.raises(InputError, match="over 100 times its size"):
        read(tmp_path, gzip.compress(b"0 1 0\n" * 200_000) * 1000, "b.lhco.gz")
    with pytest.raises(InputError, match="a line of over"):
        read(tmp_path, gzip.compress(b" " * 5_000_000), "c.lhco.gz")
    with pytest.raises(InputError, match="a line of over"):
        read(tmp_path, "0 1 0\n#" + " " * 2_000_000 + "\n")


def test_no_constituents():
    with pytest.raises(InputError, match="not their constituents"):
        next(read_particles(DATA / "objects.lhco.gz"))


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)),
            st.integers(0, 8),
            st.binary(max_size=3) | st.text("0123456789.-+eE \n#", max_size=6).map(str.encode),
        ),
        max_size=4,
    )
)
def test_fuzzed_files_give_events_or_a_clear_error(tmp_path, edits):
    text = CLEAN.encode()
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    try:
        events = read(tmp_path, text)
    except InputError as error:
        assert error.__cause__ is None, "the reader stumbled instead of refusing"
        assert "line " in str(error) or "NUL" in str(error)
    else:
        assert np.isfinite(ak.to_numpy(ak.flatten(events, axis=None))).all()


@given(st.floats(-1e9, 1e9), st.sampled_from(["{:.3f}", "{:+.10e}", "{:.17g}", "{:.0f}."]))
def test_numbers_agree_with_python(tmp_path, number, form):
    text = form.format(round(number, 30))
    assert read(tmp_path, f"0 1 0 {text}\n").weight[0] == float(text)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("aeacus_pgs_uncleaned.lhco", 805),
        ("aeacus_pgs_banner.lhco.gz", 797),
        ("authors_nTGC_np.lhco", 100),
        ("mg5_mw_wa_prod.lhco", 3),
    ],
)
def test_files_of_other_programs(name, count):
    assert len(read_objects(external(f"lhco-text/{name}"))) == count


def test_other_dialect_is_refused():
    with pytest.raises(InputError, match="dialect"):
        read_objects(external("lhco-text/aeacus_jetfilm_ttbar.lhco"))
