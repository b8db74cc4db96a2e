"""Draws embedding.png from the bundled events: python docs/figures/embedding.py"""

from pathlib import Path

import awkward as ak
import numpy as np

from lhc_anomaly.dijet.clustering import cluster
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.embedding import aligned, embed
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.readers import read_particles
from lhc_anomaly.report import style

HERE = Path(__file__).parent
TITLES = {"qcd": "A QCD jet", "two_prong": "A jet with two prongs", "three_prong": "With three"}
STAMP = "The heavier jet of the first event in each bundled sample (Pythia + Delphes)"

with style.figure_files([HERE / "embedding.png"], STAMP) as figure:
    panels = style.grid(figure, 1, 3, 0.85, sharex=True, sharey=True)[0]
    for panel, (sample, title) in zip(panels, TITLES.items(), strict=True):
        events = next(read_particles(HERE.parents[1] / f"resources/dijet/{sample}.parquet"))
        jets, members = cluster(events[:1], radius=1.0)
        mass = jets.E**2 - jets.px**2 - jets.py**2 - jets.pz**2
        jet = Constituents.from_awkward(members[:, int(ak.argmax(mass))])
        reference = Reference.of()
        grid = (reference.points - reference.points.mean(axis=0)) / np.ptp(reference.points)
        targets = embed(jet, reference).reshape(-1, 2) * reference.scale[:, None]
        panel.plot(*np.stack([grid, targets]).transpose(2, 0, 1), color=style.GREY, lw=0.4)
        panel.plot(*grid.T, "s", color=style.BLUE, ms=2.5, label="Grid")
        panel.scatter(*aligned(jet), 1500 * jet.share, style.RED, zorder=3, label="Particles")
        panel.set(xlim=(-0.75, 0.75), ylim=(-0.75, 0.75), xlabel="x")
        panel.set_title(title, loc="left")
    panels[0].set_ylabel("y, along the principal axis")
    panels[0].legend(ncols=2, loc="upper center", borderaxespad=0.2).legend_handles[1].set_sizes(
        [40]
    )
