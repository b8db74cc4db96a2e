#!/usr/bin/env bash
# Install the package outside the checkout, run its demo, and check that it wrote only to the
# current folder. Usage: tests/installed.sh wheel|git [ARGUMENTS OF THE DEMO]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) source=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

uv=$(command -v uv || echo "$root/.uv/bin/uv")
if [ "$source" = wheel ]; then
    "$uv" build --quiet --wheel --out-dir "$work" "$root"
    package=$(echo "$work"/*.whl)
else
    package="git+file://$root"
fi
"$uv" venv --quiet --python "$(cat "$root/.python-version")" "$work/venv"
"$uv" pip install --quiet --python "$work/venv" --compile-bytecode \
    --constraints "$root/envs/requirements.txt" "$package"

listing() { find "$work/venv" -type f -printf '%p %s %T@\n' | sort; }
before=$(listing)
mkdir "$work/my run" && cd "$work/my run"
time env -u PYTHONDONTWRITEBYTECODE -u NUMBA_CACHE_DIR "$work/venv/bin/lhc-anomaly" demo "$@"
"$work/venv/bin/lhc-anomaly" demo "$@" --quiet rules --report report.html

diff <(echo "$before") <(listing)
"$work/venv/bin/python" "$root/tests/check_demo.py" results/demo report.html
echo "The demo ran from the $source install, and left the installation untouched."
