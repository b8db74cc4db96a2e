"""Named random streams, so that no number depends on the order or the chunking of jobs."""

import hashlib


def derive_seed(seed: int, *names: object) -> int:
    """Return a 63-bit seed that depends on `seed` and on every name.

    >>> derive_seed(0, "split") == derive_seed(0, "split") != derive_seed(0, "injection")
    True
    """
    text = "/".join(str(part) for part in (seed, *names))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") >> 1


def derive_generator_seed(seed: int, *names: object) -> int:
    """Return a seed in the range that MadGraph, Pythia and Delphes all accept."""
    return 1 + derive_seed(seed, *names) % 899_999_999
