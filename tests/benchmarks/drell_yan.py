"""Generate dimuons with Pythia 8: Drell-Yan, and a Z' of 400 GeV that comes with jets.

    python tests/benchmarks/drell_yan.py DIRECTORY [EVENTS]

Run it in the environment of envs/delphes.yaml. Jets are anti-kT 0.4 of the showered partons, and
each muon's momentum is smeared by 2.5%. The Z' is Pythia's Z, renamed and made heavy, from the
decay of an excited quark of 900 GeV.
"""

import csv
import random
import sys
from pathlib import Path

import pythia8

COMMON = "Beams:eCM = 13000; PartonLevel:MPI = off; HadronLevel:all = off; Print:quiet = on"
COLUMNS = ["m_mumu", "n_jets", "ht", "pt_mumu", "delta_eta", "pt1", "pt2", "eta1", "eta2"]
MUONS = "23:onMode = off; 23:onIfAny = 13"
PROCESSES = {
    "drell_yan": f"WeakSingleBoson:ffbar2gmZ = on; PhaseSpace:mHatMin = 140; {MUONS}",
    "z_prime": (
        "ExcitedFermion:ug2uStar = on; ExcitedFermion:Lambda = 5000; 4000002:m0 = 900; "
        "4000002:onMode = off; 4000002:onIfAny = 23; 23:m0 = 400; 23:mMin = 390; 23:mMax = 410; "
        f"23:doForceWidth = on; 23:mWidth = 1; {MUONS}"
    ),
}


def rows(settings, events):
    pythia, finder = pythia8.Pythia("", False), pythia8.SlowJet(-1, 0.4, 30, 2.5)
    for line in f"{COMMON}; {settings}".split(";"):
        assert pythia.readString(line), line
    pythia.init()
    for _ in range(events):
        if not pythia.next():
            continue
        muons = [p for p in pythia.event if p.idAbs() == 13 and p.isFinal()]
        muons = sorted((p for p in muons if abs(p.eta()) < 2.4), key=lambda p: -p.pT())[:2]
        if len(muons) < 2 or muons[1].pT() < 25:
            continue
        first, second = (muon.p() * random.gauss(1, 0.025) for muon in muons)
        pair = first + second
        for muon in muons:
            muon.statusNeg()  # so that it is in no jet
        finder.analyze(pythia.event)
        jets = [finder.pT(k) for k in range(finder.sizeJet())]
        if pair.mCalc() > 160:
            separation = abs(muons[0].eta() - muons[1].eta())
            kinematics = first.pT(), second.pT(), first.eta(), second.eta()
            yield pair.mCalc(), len(jets), sum(jets), pair.pT(), separation, *kinematics


if __name__ == "__main__":
    random.seed(0)
    events = int(sys.argv[2]) if len(sys.argv) > 2 else 300_000
    for name, settings in PROCESSES.items():
        with Path(sys.argv[1], f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(rows(settings, events if name == "drell_yan" else 1000))
