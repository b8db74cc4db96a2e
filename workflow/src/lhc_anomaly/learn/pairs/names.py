"""Finds the jet mass among a jet's features, and pairs the two jets' features, by their names."""

import re
from collections.abc import Sequence

from lhc_anomaly.errors import InputError

GROOMED = "(groomed|softdrop|sd|trimmed|pruned)"
# In order of preference, in lower case and without separators.
MASS_NAMES = (f"{GROOMED}(jet)?m(ass)?|(jet)?m(ass)?{GROOMED}", "(jet)?m(ass)?|mj(et)?")
NUMBERED = (
    r"j(et)?_?(?P<jet>[12])[_ .](?P<feature>.+)",
    r"(?P<feature>.+?)_?(j|jet)?(?P<jet>[12])",
)


def _normalise_name(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower()).removesuffix("gev")


def find_mass_feature(names: Sequence[str], named: str | None = None) -> str:
    """Return the feature that is the jet mass. A groomed mass is preferred to a plain one.

    Args:
        names: One jet's features, without `jet1_` in front.
        named: The user's own choice, if any.

    >>> find_mass_feature(["tau21", "mass_dropped", "mass", "msoftdrop"])
    'msoftdrop'
    """
    if named is not None:
        wanted = re.sub("^jet[12]_", "", named, flags=re.IGNORECASE)
        for name in sorted(names, key=lambda name: name != wanted):
            if name.lower() == wanted.lower():
                return name
        raise InputError(f"the jet mass {named!r} is not among the features {', '.join(names)}")
    for pattern in MASS_NAMES:
        for name in names:
            if re.fullmatch(pattern, _normalise_name(name)):
                return name
    raise InputError(
        f"none of the features {', '.join(names)} is known as the jet mass. Add `mass` to them, "
        "or name the one that is with `jet_mass`"
    )


def _group_by_jet_number(names: Sequence[str]) -> list[dict[str, int]] | None:
    """Return each jet's features with their positions, if all names carry a jet's number."""
    for pattern in NUMBERED:
        jets: list[dict[str, int]] = [{}, {}]
        for at, name in enumerate(names):
            if match := re.fullmatch(pattern, name, re.IGNORECASE):
                jets[int(match["jet"]) - 1][match["feature"].lower()] = at
        if jets[0].keys() == jets[1].keys() and 2 * len(jets[0]) == len(names):
            return jets
    return None


def order_mass_first(names: Sequence[str], named: str | None = None) -> list[int]:
    """Return the positions of jet 1's mass and its other features, and then of jet 2's.

    The names carry their jet's number, or else each comes twice, jet 1's first.

    >>> order_mass_first(["jet2_mass", "jet1_tau21", "jet2_tau21", "jet1_mass"])
    [3, 1, 0, 2]
    """
    jets = _group_by_jet_number(names)
    if jets is None and all(names.count(name) == 2 for name in names):
        jets = [{name: names.index(name) for name in names}, {n: at for at, n in enumerate(names)}]
    if jets is None:
        raise InputError(
            f"each feature must come for both jets, as jet1_<name> and jet2_<name>, "
            f"but the columns are {', '.join(names)}"
        )
    mass = find_mass_feature(list(jets[0]), named)
    features = [mass, *(name for name in jets[0] if name != mass)]
    return [jet[name] for jet in jets for name in features]
