#!/bin/sh
# Under `unshare --net --uts --mount`: becomes node0, joins a node1 to it by a cable, and runs the
# command. other_host.sh leads there.
set -e
hostname node0
printf '127.0.0.1 localhost\n10.77.0.1 node0\n10.77.0.2 node1\n' > "$HOSTS_FOLDER/hosts"
mount --bind "$HOSTS_FOLDER/hosts" /etc/hosts
touch "$HOSTS_FOLDER/node1"
unshare --net="$HOSTS_FOLDER/node1" true
ip link add name cable0 type veth peer name cable1 netns "$HOSTS_FOLDER/node1"
plug() { echo "ip link set lo up; ip address add 10.77.0.$2/24 dev $1; ip link set $1 up"; }
sh -ec "$(plug cable0 1)"
nsenter --net="$HOSTS_FOLDER/node1" sh -ec "$(plug cable1 2)"
exec "$@"
