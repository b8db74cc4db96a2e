"""Axis labels in a physicist's notation, for the columns that we know by name."""

import re

GEV = " [GeV]"
QUANTITIES = {
    "mass": "mass $m$" + GEV,
    "groomed_mass": r"soft-drop mass $m_\mathrm{SD}$" + GEV,
    "msoftdrop": r"soft-drop mass $m_\mathrm{SD}$" + GEV,
    "mass_dropped": r"$1 - m_\mathrm{SD} / m$",
    "splitting_share": r"momentum share $z_g$",
    "soft_count": r"soft multiplicity $\Sigma\, z_i^{1/8}$",
    "groomed_soft_count": r"groomed multiplicity $\Sigma\, z_i^{1/8}$",
    "pt_dispersion": r"$(p_\mathrm{T}^D)^2$",
    "nconstituents": "number of constituents",
    "n2b1": "$N_2$",
    "n3b1": "$N_3$",
    "pt": r"$p_\mathrm{T}$" + GEV,
    "eta": r"$\eta$",
    "phi": r"$\phi$",
    "delta_eta": r"$|\Delta\eta_{JJ}|$",
    "mass_difference": "$m_{J2} - m_{J1}$" + GEV,
    "mjj": "$m_{JJ}$" + GEV,
    "met": r"$p_\mathrm{T}^\mathrm{miss}$" + GEV,
    "ht": r"$H_\mathrm{T}$" + GEV,
    "jets": "number of jets",
    "leptons": "number of leptons",
    "n_vertices": "number of vertices",
}
PATTERNS = {
    r"tau(\d)_over_tau(\d)|tau(\d)(\d)": r"$\\tau_{\1\2\3\4}$",
    r"tau(\d)_over_pt": r"$\\tau_\1 / p_\\mathrm{T}$",
    r"mode(\d+)": r"PCA mode \1",
}
PARTICLES = {"mu": r"\mu ", "tau": r"\tau ", "gamma": r"\gamma ", "y": r"\gamma ", "l": r"\ell "}
PARTICLE = "mu|tau|gamma|[yleJjbtWZH]"
OWNER = re.compile(r"(?:((?:lighter|heavier) jet's )|(jet|lepton)([12])_)?(\w+)")


def _mass_symbol(name: str) -> str | None:
    """Write the mass of some particles.

    >>> _mass_symbol("m_ee"), _mass_symbol("M"), _mass_symbol("my$mass")
    ('$m_{ee}$', '$m$', None)
    """
    if not (match := re.fullmatch(rf"(?:mass|[mM])_?((?:{PARTICLE})*)", name)):
        return None
    particles = "".join(PARTICLES.get(own, own) for own in re.findall(PARTICLE, match[1]))
    return f"$m_{{{particles}}}$" if particles else "$m$"


def _quantity(name: str) -> str | None:
    for pattern, label in PATTERNS.items():
        if match := re.fullmatch(pattern, name.lower()):
            return match.expand(label)
    return QUANTITIES.get(name.lower())


def axis_label(text: str) -> str | None:
    r"""Turn a column's name into a label, or return None for any other text.

    >>> axis_label("lighter jet's tau2_over_tau1"), axis_label("jet2_mass"), axis_label("Events")
    ("Lighter jet's $\\tau_{21}$", 'Jet 2 mass $m$ [GeV]', None)
    >>> axis_label("Resonance at m_yy [GeV]")
    'Resonance at $m_{\\gamma \\gamma }$ [GeV]'
    """
    if match := re.fullmatch(r"([A-Za-z ]+ (?:at|in) )?(\w+) \[GeV\]", text):
        symbol = _mass_symbol(match[2])
        return symbol and f"{match[1] or ''}{symbol}{GEV}"
    if not (match := OWNER.fullmatch(text)) or not (quantity := _quantity(match[4])):
        return None
    label = (match[1] or (f"{match[2]} {match[3]} " if match[2] else "")) + quantity
    return label[0].upper() + label[1:]
