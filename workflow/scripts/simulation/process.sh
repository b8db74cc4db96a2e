#!/usr/bin/env bash
# Write a process's Fortran into ./process, from MadGraph's own sm model plus our additions.
# Usage: process.sh CARDS_FOLDER
set -euo pipefail
madgraph=$(dirname "$(realpath "$(command -v mg5_aMC)")")/..

cp -r "$madgraph/models/sm" model
rm -rf model/*.pkl model/__pycache__
shopt -s nullglob
for addition in "$1"/*.py; do
    cat "$addition" >>"model/$(basename "$addition")"
done
mg5_aMC "$1/process.mg5"
