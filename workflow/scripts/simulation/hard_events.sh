#!/usr/bin/env bash
# Draw unweighted parton-level events from a gridpack.
# Usage: hard_events.sh GRIDPACK LHE_GZ EVENTS SEED
set -euo pipefail
gridpack=$(realpath "$1") lhe=$(realpath "$(dirname "$2")")/$(basename "$2") events=$3 seed=$4

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tar -xzf "$gridpack"
./run.sh "$events" "$seed"
mv events.lhe.gz "$lhe"
