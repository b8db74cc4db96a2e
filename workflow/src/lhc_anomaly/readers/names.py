"""From a table's own column names to ours."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

from lhc_anomaly.errors import InputError

OURS = re.compile(
    r"mjj|label|weight|run|luminosity_block|event|jet[12]_(pt|eta|phi|mass|p[xyz]|tau\d+)"
)
JETS = ("jet1_", "jet2_")
VERTEX_COUNTS = ("n_vertices", "npv", "PV_npvsGood")  # in any case
ELEMENT = re.compile(r"(.+)\[(\d+)\]")  # of a vector branch, such as jet_m[0]
PUBLIC_LAYOUT = re.compile(r"(p[xyz]|m|tau\d+)j([12])")  # pxj1, mj2, tau3j1, ...


def _normalise_name(name: str) -> str:
    return name.lower().replace(" ", "_")


def _canonicalise_name(name: str) -> str:
    if match := PUBLIC_LAYOUT.fullmatch(name):
        return f"jet{match[2]}_{'mass' if match[1] == 'm' else match[1]}"
    is_jets = _normalise_name(name).startswith(JETS) and not name.startswith(
        JETS
    )  # JET1_X, not jet1_nX
    return _normalise_name(name) if is_jets or OURS.fullmatch(_normalise_name(name)) else name


def map_column_names(theirs: Iterable[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Map our name for each column to the file's. What `columns` maps comes first.

    >>> map_column_names(["mj1", "M", "Label"], {"mjj": "M"})
    {'jet1_mass': 'mj1', 'label': 'Label', 'mjj': 'M'}
    >>> list(map_column_names(["JET1_GROOMED_MASS", "jet1_PT", "jet1_nTracks"], {}))
    ['jet1_groomed_mass', 'jet1_pt', 'jet1_nTracks']
    """
    theirs = list(theirs)
    for ours, name in columns.items():
        if name not in theirs:
            raise InputError(
                f"no column {name!r} to read as {ours}; {describe_alternatives(name, theirs)}"
            )
    rest = [
        name
        for name in theirs
        if name not in columns.values() and _canonicalise_name(name) not in columns
    ]
    for ours, count in Counter(map(_canonicalise_name, rest)).items():
        if count > 1:
            both = " and ".join(repr(name) for name in rest if _canonicalise_name(name) == ours)
            raise InputError(f"the columns {both} would both be {ours}; rename or map one")
    return {_canonicalise_name(name): name for name in rest} | dict(columns)


def find_column_name(name: str, names: Iterable[str]) -> str | None:
    """Find a name among others: as it is, or else as the only one that differs just in case.

    >>> find_column_name("met", ["MET", "HT"]), find_column_name("m", ["m", "M"])
    ('MET', 'm')
    >>> find_column_name("x", ["y"]) is None
    True
    """
    alike = [other for other in names if _normalise_name(other) == _normalise_name(name)]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def find_vertex_column(names: Collection[str]) -> str | None:
    """Find the column with the number of vertices. Of several, the first of `VERTEX_COUNTS` wins.

    >>> find_vertex_column(["PV_npvsGood", "NPV"]), find_vertex_column(["mjj"])
    ('NPV', None)
    """
    return next(filter(None, (find_column_name(name, names) for name in VERTEX_COUNTS)), None)


def find_columns(name: str, names: Collection[str]) -> list[str]:
    """Return both jets' columns of a name if there are such, or else the event's, or none."""
    both = [found for jet in (1, 2) if (found := find_column_name(f"jet{jet}_{name}", names))]
    if len(both) == 2:
        return both
    return [found] if (found := find_column_name(name, names)) else []


def describe_alternatives(name: str, names: Iterable[str]) -> str:
    """Say which of the names is nearest to one that is missing, and list them.

    >>> describe_alternatives("m_mumu", ["pt", "M_mm"])
    "the nearest is 'M_mm'; found pt, M_mm"
    """
    plain = {_normalise_name(other): other for other in names}
    nearest = get_close_matches(_normalise_name(name), plain, 1, cutoff=0.25)
    found = f"found {format_names(plain.values())}"
    return f"the nearest is {plain[nearest[0]]!r}; {found}" if nearest else found


def format_names(names: Iterable[str], most: int = 40) -> str:
    """List names for a message."""
    names = list(names)
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
