#!/usr/bin/env bash
# Integrate a process once, and pack the grids from which every chunk of events is drawn.
# Usage: gridpack.sh CARDS_FOLDER GRIDPACK SEED THREADS
set -euo pipefail
cards=$(realpath "$1") gridpack=$(realpath "$(dirname "$2")")/$(basename "$2") seed=$3 threads=$4
scripts=$(realpath "$(dirname "$0")")

work=$(mktemp -d "${TMPDIR:-/tmp}/madgraph_XXXXXX") # MadGraph takes ".f" in a path for a suffix
trap 'rm -rf "$work"' EXIT
cd "$work"
bash "$scripts/process.sh" "$cards"
cat >commands.mg5 <<END
set automatic_html_opening False
set nb_core $threads
set run_mode 2
launch
$(cat "$cards/run.mg5")
set iseed $seed
set gridpack True
done
END
process/bin/madevent commands.mg5

# Compiled here once, so that chunks start at once.
tar -xzf process/run_01_gridpack.tar.gz
(cd madevent && ./bin/compile)
tar -czf "$gridpack" madevent run.sh
