#!/usr/bin/env bash
# Run Pythia 8 and Delphes with its stock CMS card. Pythia's cross section goes to the log.
# Usage: detector.sh PYTHIA_CARD DELPHES_CARD ROOT_FILE EVENTS SEED [LHE_GZ]
set -euo pipefail
pythia=$(realpath "$1") delphes=$2 root=$(realpath "$(dirname "$3")")/$(basename "$3")
missing=$4 seed=$5 lhe=${6:-}
stock=$(dirname "$(command -v DelphesPythia8)")/../cards/delphes_card_CMS.tcl

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat "$stock" "$delphes" >"$work/detector.tcl"
[ -z "$lhe" ] || gzip -dc "$lhe" >"$work/events.lhe"
cd "$work"

# Without an LHE file, Delphes 3.5.1 crashes as it steps over an event that Pythia failed. So it is
# told to stop there instead, and the rest is made with the next seed.
errors=$([ -z "$lhe" ] && echo 0 || echo "$missing")
for ((run = 100; missing > 0; run++, seed++)); do
    [ "$run" -lt 200 ] || { echo "Pythia failed 100 events: check $pythia" >&2; exit 1; }
    { cat detector.tcl; echo "set RandomSeed $seed"; } >delphes.tcl
    cat "$pythia" - >pythia.cmnd <<END

Main:numberOfEvents = $missing
Main:timesAllowErrors = $errors
Random:setSeed = on
Random:seed = $seed
Next:numberCount = 0
Next:numberShowEvent = 0
END
    DelphesPythia8 delphes.tcl pythia.cmnd "$run.root" | tee printout
    [ -z "$lhe" ] || break
    accepted=$(awk '$2 == "sum" { print $6 }' printout)
    missing=$((missing - ${accepted:?Pythia printed no statistics}))
done

parts=(1*.root)
[ "${#parts[@]}" -eq 1 ] || hadd events.root "${parts[@]}" >&2
mv "$([ -e events.root ] && echo events.root || echo 100.root)" "$root"
