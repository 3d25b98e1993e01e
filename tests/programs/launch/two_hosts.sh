#!/bin/sh
# Under `unshare --net --uts --mount`: becomes node0, joins a node1 to it by a cable, and runs the
# command. other_host.sh leads there.
set -e
hostname node0
printf '127.0.0.1 localhost\n10.77.0.1 node0\n10.77.0.2 node1\n' > "$HOSTS_FOLDER/hosts"
mount -t sysfs none /sys # for its list of network devices
mount --bind "$HOSTS_FOLDER/hosts" /etc/hosts
touch "$HOSTS_FOLDER/node1"
unshare --net="$HOSTS_FOLDER/node1" true
ip link add name cable type veth peer name cable netns "$HOSTS_FOLDER/node1"
plug() { echo "ip link set lo up; ip address add 10.77.0.$1/24 dev cable; ip link set cable up"; }
sh -ec "$(plug 1)"
nsenter --net="$HOSTS_FOLDER/node1" sh -ec "$(plug 2)"
await='until ip link show cable | grep -q "state UP"; do sleep 0.05; done'
timeout 10 sh -c "$await"
nsenter --net="$HOSTS_FOLDER/node1" timeout 10 sh -c "$await"
exec "$@"
