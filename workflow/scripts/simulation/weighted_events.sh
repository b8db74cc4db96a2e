#!/usr/bin/env bash
# Integrate a process, sliced if SLICES is given, and keep the weighted events of all its channels.
# Usage: weighted_events.sh CARDS_FOLDER EVENTS_GZ EVENTS SEED THREADS [SLICES]
set -euo pipefail
cards=$(realpath "$1") output=$(realpath "$(dirname "$2")")/$(basename "$2")
events=$3 seed=$4 threads=$5 slices=${6:-} scripts=$(realpath "$(dirname "$0")")

work=$(mktemp -d "${TMPDIR:-/tmp}/madgraph_XXXXXX") # MadGraph takes ".f" in a path for a suffix
trap 'rm -rf "$work"' EXIT
[ -z "$slices" ] || cp "$slices" "$work/slices.f"
cd "$work"
bash "$scripts/process.sh" "$cards"

# Equal weights would take hours in the tails, so a fifth of the cross section may stay in heavier
# events. A channel must then be one job, since MadGraph evens out the weights when it joins several.
# Each iteration doubles a channel's time, so the hardest ones are stopped early.
sed -i.old 's/trunc_max=0.01/trunc_max=0.2/' process/Source/run_config.inc
sed -i.old -e 's/max_request_event = 1000 /max_request_event = 10**9 /' \
    -e 's/max_iter = 9$/max_iter = 5/' process/bin/internal/gen_ximprove.py

# The second refine repeats only the channels that a freak weight left with too few events.
cat >commands.mg5 <<END
set automatic_html_opening False
set nb_core $threads
set run_mode 2
edit_cards
$(cat "$cards/run.mg5")
set iseed $seed
${slices:+set custom_fcts $work/slices.f}
done
survey run_01
refine $events
refine $events
END
process/bin/madevent commands.mg5
cat process/SubProcesses/P*/G*/events.lhe | gzip >"$output"
