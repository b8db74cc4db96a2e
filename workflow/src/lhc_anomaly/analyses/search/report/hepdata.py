"""A search's tables as a HEPData submission."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from hepdata_lib import Submission, Table, Uncertainty, Variable

from lhc_anomaly.analyses.search.report.answer import format_variable
from lhc_anomaly.runtime.files import PathLike, write_atomically

Entry = tuple[str, str, str, list[Variable]]  # a name, a description, an observable and columns
NUMERIC_RANGE = re.compile(r"[-+\d.eE\s]*\d[.\s]*-[-+\d.eE\s]+")
DIGITS = 9  # so that counts stay whole
PARAMETER_DIGITS = 12  # since the parameters of a function nearly cancel


def _build_variable(
    name: str,
    values: pd.Series[float],
    units: str = "",
    independent: bool = False,
    digits: int = 5,
) -> Variable:
    entries: list[Any] = values.tolist()
    # HEPData takes a label such as 2015-2016 for a malformed range.
    if independent and any(isinstance(x, str) and NUMERIC_RANGE.fullmatch(x) for x in entries):
        entries = [f"{name} {entry}" for entry in entries]
    variable = Variable(
        name, is_independent=independent, is_binned=False, units=units, values=entries
    )
    variable.digits = digits
    return variable


def _add_uncertainty(variable: Variable, label: str, *errors: pd.Series[float]) -> Variable:
    """Add one symmetric error, or the distances down and up."""
    uncertainty = Uncertainty(label, is_symmetric=len(errors) == 1)
    uncertainty.values = errors[0].tolist() if len(errors) == 1 else list(zip(*errors, strict=True))
    variable.add_uncertainty(uncertainty)
    return variable


def _build_bin_variable(rows: pd.DataFrame, mass: str) -> Variable:
    edges = list(zip(rows.low, rows.high, strict=True))
    return Variable(
        format_variable(mass), is_independent=True, is_binned=True, units="GEV", values=edges
    )


def _build_fit_variables(rows: pd.DataFrame) -> list[Variable]:
    fitted = _add_uncertainty(
        _build_variable("Background", rows.background), "fit", rows.background_error
    )
    return [fitted, _build_variable("Fitted signal", rows.signal)]


def _export_categories(categories: pd.DataFrame, mass: str) -> Iterator[Entry]:
    for number, rows in categories.groupby("category"):
        counts = [
            _build_variable("Observed", rows.observed, digits=DIGITS),
            _build_variable("Template", rows.template),
        ]
        text = (
            f"Events in bins of {format_variable(mass)}, in one category of the most "
            "significant tag. Category 1 is the tightest, and no event is in two. "
            "The background is the template "
            "times a fitted efficiency."
        )
        yield (
            f"Category {number} of the tag",
            text,
            "N",
            [_build_bin_variable(rows, mass), *counts, *_build_fit_variables(rows)],
        )


def _export_fit_parameters(parameters: pd.DataFrame, mass: str) -> Iterator[Entry]:
    for fit, rows in parameters.groupby("fit", sort=False):
        variables = [_add_uncertainty(_build_variable("Value", rows.value), "fit", rows.error)]
        for name, column in zip(rows.parameter, rows.correlations, strict=True):
            variables.append(_build_variable(f"Correlation with {name}", pd.Series(column)))
        for variable in variables:
            variable.digits = PARAMETER_DIGITS
        names = _build_variable("Parameter", rows.parameter, independent=True)
        yield f"Fit of {str(fit).lower()}", rows.formula.iloc[0], "N", [names, *variables]


def _export_periods(periods: pd.DataFrame, mass: str) -> Iterator[Entry]:
    variables = [
        _build_variable("Period", periods.period, independent=True),
        _build_variable("Luminosity", periods.luminosity_fb, "1/FB"),
        _add_uncertainty(
            _build_variable("Fitted signal", periods.events), "stat", periods.events_error
        ),
    ]
    yield "Excess by period", "The events of the excess in each period.", "N", variables


def _export_spectra(spectrum: pd.DataFrame, mass: str) -> Iterator[Entry]:
    for panel, rows in spectrum.groupby("panel", sort=False):
        if is_fitted := "background" in rows and rows.background.notna().any():
            rows = rows.dropna(subset="background")
        variables = [
            _build_bin_variable(rows, mass),
            _build_variable("Observed", rows.observed, digits=DIGITS),
        ]
        variables += _build_fit_variables(rows) if is_fitted else []
        yield (
            f"Spectrum of {str(panel).lower()}",
            f"Events in bins of {format_variable(mass)}.",
            "N",
            variables,
        )


def _export_p_values(p_values: pd.DataFrame, mass: str) -> Iterator[Entry]:
    for channel, rows in p_values.groupby("channel"):
        variables = [
            _build_variable(format_variable(mass), rows.centre_gev, "GEV", independent=True)
        ]
        variables += [
            _build_variable(f"{kind} Z", rows[f"{kind.lower()}_z"]) for kind in ("Local", "Global")
        ]
        yield (
            f"Significance in {channel}",
            "At each tested mass, in standard deviations.",
            "CL",
            variables,
        )


def _export_limits(limits: pd.DataFrame, mass: str) -> Iterator[Entry]:
    for selection, rows in limits.dropna(subset="expected_fb").groupby("selection", sort=False):
        expected = _build_variable("Expected", rows.expected_fb, "FB")
        for label, end in (("1 s.d.", ""), ("2 s.d.", "2")):
            ends = (rows[f"expected_{side}{end}_fb"] - rows.expected_fb for side in ("low", "high"))
            _add_uncertainty(expected, label, *ends)
        variables = [_build_variable("Signal", rows.signal, independent=True)]
        variables += [
            _build_variable("Reconstructed peak", rows[f"{mass}_gev"], "GEV", independent=True),
            expected,
        ]
        if rows.observed_fb.notna().all():
            variables.append(_build_variable("Observed", rows.observed_fb, "FB"))
        text = "95% CLs upper limits on cross section times branching ratio."
        yield f"Limits from the {selection} selection", text, "SIG", variables


EXPORTERS = {
    "limits": _export_limits,
    "spectrum": _export_spectra,
    "categories": _export_categories,
    "fit_parameters": _export_fit_parameters,
    "p_values": _export_p_values,
    "periods": _export_periods,
}


def write_submission(
    path: PathLike,
    tables: Mapping[str, pd.DataFrame],
    abstract: str,
    mass: str,
    energy: float,
    workspaces: Sequence[PathLike] = (),
) -> None:
    """Write the archive to upload. The library checks it with HEPData's validator."""
    submission = Submission()
    submission.comment = abstract
    for workspace in (Path(own).resolve() for own in workspaces):
        if "not_tested" in json.loads(workspace.read_bytes()):
            continue
        text = f"The likelihood of the limit on {workspace.stem}, for pyhf"
        submission.add_additional_resource(
            text, str(workspace), copy_file=True, file_type="HistFactory"
        )
    for kind in (kind for kind in EXPORTERS if len(tables.get(kind, ()))):
        for name, description, observable, variables in EXPORTERS[kind](tables[kind], mass):
            table = Table(name)
            table.description, table.location = description, "lhc-anomaly"
            table.keywords = {
                "reactions": ["P P --> JET JET X" if mass == "mjj" else "P P --> X"],
                "observables": [observable],
                "cmenergies": [energy],
            }
            for variable in variables:
                table.add_variable(variable)
            submission.add_table(table)
    with (
        write_atomically(Path(path).resolve()) as scratch,
        TemporaryDirectory(dir=scratch.parent) as work,
        chdir(work),
    ):
        submission.create_files("submission")  # and submission.tar.gz, in the current folder
        Path("submission.tar.gz").replace(scratch)
