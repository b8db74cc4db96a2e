import os
import subprocess
import sys


def test_kernels_run_as_plain_python_when_numba_is_switched_off():
    job = (
        "import numpy as np; from lhc_anomaly.learn.binning import compute_bin_edges, bin_features;"
        "x = np.array([[5.0], [1.0], [3.0]]); print(bin_features(x, compute_bin_edges(x)).tolist())"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", job], env=environment, text=True)
    assert printed.strip() == "[[2, 0, 1]]"


def test_a_cached_kernel_follows_an_edit_to_an_imported_constant(tmp_path):
    (tmp_path / "own.py").write_text(
        "from lhc_anomaly.runtime.jit import compile_kernel\nfrom constants import FACTOR\n"
        "@compile_kernel\ndef scale(x): return FACTOR * x\n"
        "print(scale(2), scale.stats.cache_hits.total())"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    for factor, expected in [(3, "6 0"), (3, "6 1"), (4, "8 0")]:
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        output = subprocess.check_output([sys.executable, tmp_path / "own.py"], env=environment)
        assert output.decode().strip() == expected
