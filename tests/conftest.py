import os

from hypothesis import HealthCheck, settings

from helpers import ROOT

# One cache for the tests and the jobs they start, so that each kernel compiles once.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".snakemake" / "numba"))

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")
