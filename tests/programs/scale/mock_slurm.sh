#!/bin/sh
# Stands in for sbatch, squeue and srun, by the name that it is called by. A job is a file in $QUEUE
# that holds its folder; the test runs it. The one that $HANGING names never answers.
[ "$HANGING" = "${0##*/}" ] && exec sleep 600
case ${0##*/} in
sbatch)
    [ "$1" = --parsable ] && [ -f "$2" ] || exit 1
    if grep -q -e --partition=none "$2"; then
        echo "sbatch: error: invalid partition specified: none" >&2
        exit 1
    fi
    echo >>"$QUEUE.count"
    job=$((100 + $(wc -l <"$QUEUE.count")))
    pwd >"$QUEUE/$job"
    echo "$job;cluster"
    ;;
squeue)
    [ -f "$QUEUE/$4" ] && echo "$4" && exit
    echo "slurm_load_jobs error: Invalid job id specified" >&2
    exit 1
    ;;
srun)
    echo "$1 $2 $3 $4 $5 $6" >>"$QUEUE.steps"
    shift 6
    exec "$@"
    ;;
esac
