#!/usr/bin/env bash
# One run after another, with jq picking figures out of each.
#   examples/loop.sh configs/xor.yaml > etas.csv
set -euo pipefail
config=${1:-configs/xor.yaml}

echo eta,status,solved,loss,run
for eta in 0.01 0.5 2; do
    # A run that diverges exits 3, and is a result like any other.
    metrics=$(nncli train "$config" eta="$eta" --json --quiet --no-plots) || [ $? -eq 3 ]
    jq -r --argjson eta "$eta" '[$eta, .status, .solved, .train.loss, .run] | @csv' <<<"$metrics"
done
