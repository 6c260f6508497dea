#!/usr/bin/env bash
#SBATCH --job-name=nncli
#SBATCH --array=0-11
#SBATCH --cpus-per-task=1
#SBATCH --time=00:10:00
#
# A Slurm job array over four hidden sizes and three seeds.
#   sbatch examples/job-array.sh configs/xor.yaml
#   SLURM_ARRAY_TASK_ID=5 examples/job-array.sh configs/xor.yaml    # one task, without Slurm
set -euo pipefail
config=${1:-configs/xor.yaml}
task=${SLURM_ARRAY_TASK_ID:?run this with sbatch, or set it by hand}

sizes=(2 4 8 16)
hidden=${sizes[task % ${#sizes[@]}]}
seed=$((task / ${#sizes[@]}))

# With exec, the SIGTERM at the time limit reaches nncli, which saves for 'nncli resume'.
exec nncli train "$config" hidden="$hidden" name="hidden-$hidden-seed-$seed" --seed "$seed" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" --no-plots --quiet
