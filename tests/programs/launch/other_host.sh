#!/bin/sh
# Stands in for ssh: runs a command on the "host" whose network namespace has that name. Its
# monotonic clock is 1000 s ahead for each unit of the name's last digit.
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec nsenter --net="$HOSTS_FOLDER/$host" unshare --mount --uts --time --monotonic "${host#node}000" --fork \
    sh -c "hostname $host; mount -t sysfs none /sys; $*"
