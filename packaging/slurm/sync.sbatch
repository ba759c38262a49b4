#!/bin/sh
# Runs one contract as a job array, one shard for each task:  sbatch --array=0-7 sync.sbatch CONTRACT [FLAG...]
# The array must count from 0 without gaps. To repeat some shards, set DBSYNC_SHARDS to the first array's size.
#SBATCH --job-name=dbsync
#SBATCH --array=0-3
#SBATCH --mem=512M
#SBATCH --output=dbsync-%A-%a.log
set -eu

if [ -z "${DBSYNC_SHARDS:-}" ] && [ "$SLURM_ARRAY_TASK_COUNT" -ne $((SLURM_ARRAY_TASK_MAX + 1)) ]; then
  echo "error: the array must be 0-N, unless DBSYNC_SHARDS is set" >&2
  exit 2
fi
exec dbsync run --shard "$SLURM_ARRAY_TASK_ID/${DBSYNC_SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@"
