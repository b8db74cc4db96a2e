"""The five photon-photon-W-W vertices as additions to MadGraph's `sm` model."""

from itertools import product

# The Lorentz indices of (photon, photon, W+, W-) in each term of the Lagrangian.
# Two letters stand for a field strength, one for a bare field.
INDICES = {
    "V0": ("mn", "mn", "a", "a"),
    "V1": ("mn", "ma", "n", "a"),
    "V2": ("mn", "mn", "ab", "ab"),
    "V3": ("mn", "na", "ab", "bm"),
    "V4": ("mn", "ab", "mn", "ab"),
}


def _format_contraction(first: tuple[str, int], second: tuple[str, int], dummy: int) -> str:
    """Write the scalar product of two legs' momenta or polarisations in UFO syntax."""
    (kind_a, a), (kind_b, b) = sorted([first, second])
    if kind_b == "momentum":
        return f"P(-{dummy},{a})*P(-{dummy},{b})"
    if kind_a == "momentum":
        return f"P({b},{a})"
    return f"Metric({a},{b})"


def build_lorentz_structure(vertex: str) -> str:
    """Expand a vertex with F_mn -> p_m e_n - p_n e_m, summed over both orders of the photons."""
    terms = []
    for legs in ((1, 2, 3, 4), (2, 1, 3, 4)):
        choices = [
            [(1, {index: ("polarisation", leg)})]
            if len(index) == 1
            else [
                (1, {index[0]: ("momentum", leg), index[1]: ("polarisation", leg)}),
                (-1, {index[1]: ("momentum", leg), index[0]: ("polarisation", leg)}),
            ]
            for leg, index in zip(legs, INDICES[vertex], strict=True)
        ]
        for choice in product(*choices):
            sign = 1
            ends: dict[str, list[tuple[str, int]]] = {}
            for field_sign, slots in choice:
                sign *= field_sign
                for index, end in slots.items():
                    ends.setdefault(index, []).append(end)
            factors = [
                _format_contraction(a, b, n) for n, (a, b) in enumerate(ends.values(), start=1)
            ]
            terms.append(("+ " if sign > 0 else "- ") + "*".join(factors))
    return " ".join(terms).removeprefix("+ ")


def count_derivatives(vertex: str) -> int:
    """Count the derivatives in a vertex; its coupling is in TeV to minus that power."""
    return sum(len(index) == 2 for index in INDICES[vertex])


def compute_coupling(vertex: str, alpha: float) -> complex:
    """Return i alpha (-i)^derivatives in powers of GeV, for alpha in powers of TeV."""
    return 1j * alpha * (-1e-3j) ** count_derivatives(vertex)


def render_model_additions(vertex: str, alpha: float) -> dict[str, str]:
    """Return the text to append to each file of the `sm` model."""
    return {
        "coupling_orders.py": "\nNP = CouplingOrder(name='NP', expansion_order=99, hierarchy=1)\n",
        "couplings.py": (
            "\nGC_900 = Coupling(name='GC_900', order={'NP': 1}, "
            f"value='{compute_coupling(vertex, alpha).imag:.9e}*complex(0,1)')\n"
        ),
        "lorentz.py": (
            "\nVVVV900 = Lorentz(name='VVVV900', spins=[3, 3, 3, 3], "
            f"structure='{build_lorentz_structure(vertex)}')\n"
        ),
        "vertices.py": (
            "\nV_900 = Vertex(name='V_900', particles=[P.a, P.a, P.W__plus__, P.W__minus__], "
            "color=['1'], lorentz=[L.VVVV900], couplings={(0, 0): C.GC_900})\n"
        ),
    }
