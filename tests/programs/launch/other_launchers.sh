#!/bin/sh
# Stands in for Cray's mpiexec (PALS) and for `flux run`, by the name that it is called by, with the
# variables that their manuals list. It takes -n N, and passes over other options without a value.
[ "${0##*/}" != flux ] || shift
while case $1 in -n) ranks=$2 && shift 2 ;; -*) shift ;; *) false ;; esac; do :; done
if [ "${0##*/}" != flux ] && [ "$PALS_TRANSFER" != false ]; then
    cp "$(command -v "$1")" "$SPOOL/program"
    shift
    set -- "$SPOOL/program" "$@"
fi
for rank in $(seq 0 $((ranks - 1))); do
    if [ "${0##*/}" = flux ]; then
        own="FLUX_JOB_ID=f$$ FLUX_JOB_SIZE=$ranks FLUX_JOB_NNODES=1 FLUX_TASK_RANK=$rank"
    else
        own="PALS_APID=$$ PALS_RANKID=$rank PALS_LOCAL_SIZE=$ranks"
    fi
    env $own PMI_RANK="$rank" PMI_SIZE="$ranks" "$@" &
done
wait
