"""The three verdicts, and the order of a table of p-values."""

import pandas as pd

EXCESS, NO_EXCESS, NOT_TESTED = "excess", "no excess", "not tested"


def sort_by_significance(p_values: pd.DataFrame) -> pd.DataFrame:
    """Sort the tests. Those whose fit does not describe the data come last."""
    keys = ["described", "global_p", "local_z"]
    return p_values.sort_values(keys, ascending=[False, True, False], kind="stable")
