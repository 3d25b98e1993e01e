# Subshells, pipelines and a trap: many short processes.
trap 'echo trapped' USR1
for i in {1..40}; do
    echo "$i $(seq $((i * 500)) | sort -r | cksum)"
done
kill -USR1 $$
