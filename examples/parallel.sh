#!/usr/bin/env bash
# Several seeds at once with xargs -P, then the runs from the lowest loss to the highest.
#   examples/parallel.sh configs/xor.yaml 8
set -euo pipefail
config=${1:-configs/xor.yaml}
seeds=${2:-8}
export NNCLI_RUNS_DIR=${NNCLI_RUNS_DIR:-runs}/seeds

# xargs shares out the cores, so each run takes one. Every run gets a folder of its own.
seq "$seeds" | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I{} \
    nncli train "$config" --seed {} name=seed-{} --jobs 1 --no-plots --quiet >/dev/null
nncli runs --sort train.loss
