#!/usr/bin/env bash
# Makes the files in this folder, and the demo's Delphes file. Needs the Delphes environment
# active, and MadGraph's first on the PATH.
# Usage: make.sh FOLDER_WITH_GRIDPACKS (results/<study>/simulation/aqgc)
set -euo pipefail
gridpacks=$(realpath "$1")
cd "$(dirname "$0")/../.."
scripts=workflow/scripts/simulation cards=resources/cards
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

bash $scripts/hard_events.sh "$gridpacks/V0/gridpack.tar.gz" "$work/V0.lhe.gz" 500 1
bash $scripts/detector.sh $cards/pythia/shower.cmnd $cards/delphes/objects.tcl \
    resources/aqgc/V0_delphes.root 500 1 "$work/V0.lhe.gz"

# root2lhco insists on these branches; small collections stand in for tracks and towers.
cat $cards/delphes/objects.tcl - >"$work/objects.tcl" <<END
module TreeWriter TreeWriter {
  add Branch UniqueObjectFinder/photons Photon Photon
  add Branch MuonMomentumSmearing/muons Track Track
  add Branch PhotonIsolation/photons Tower Tower
}
END
bash $scripts/detector.sh $cards/pythia/shower.cmnd "$work/objects.tcl" \
    tests/data/objects.root 200 2 "$work/V0.lhe.gz"
root2lhco tests/data/objects.root | gzip -9n >tests/data/objects.lhco.gz

bash $scripts/detector.sh $cards/pythia/qcd_spectrum.cmnd $cards/delphes/particles.tcl \
    tests/data/particles.root 4 3
