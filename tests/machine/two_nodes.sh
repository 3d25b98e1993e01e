#!/bin/sh
# two_nodes.sh RATE COMMAND...: runs a command on 10.9.0.1, the first of two nodes that are network
# namespaces joined by a link of that rate. Start it under `unshare --net --uts --mount`, so that
# nothing else can be reached. With "-" as the rate, it stands in for ssh.
set -eu
if [ "$1" = - ]; then
    shift
    while [ "$1" != 10.9.0.2 ]; do shift; done
    shift
    exec nsenter --net --uts --mount --wd --target "$SECOND_NODE" sh -c "$*"
fi

# await COMPLAINT COMMAND...: tries the command for ten seconds, or until the second node dies.
await() {
    complaint=$1
    shift
    for _ in $(seq 200); do
        "$@" && return
        [ -e "/proc/$SECOND_NODE/exe" ] || break
        sleep 0.05
    done
    echo "two_nodes.sh: $complaint" >&2
    exit 1
}

link_is_up() {
    nsenter --net --target "$1" ip link show wire | grep -q "state UP"
}

rate=$1
shift
unshare --net --uts --mount sh -c 'hostname second; exec sleep 300' >/dev/null 2>&1 &
export SECOND_NODE=$!
trap 'kill $SECOND_NODE 2>/dev/null || true' EXIT
await "the second node did not start" grep -qsx sleep /proc/$SECOND_NODE/comm
hostname first
ip link add wire type veth peer name wire netns $SECOND_NODE
for end in $$:1 $SECOND_NODE:2; do
    nsenter --net --mount --target "${end%:*}" sh -ec "
        mount -t sysfs sysfs /sys  # where UCX looks for the network
        ip address add 10.9.0.${end#*:}/24 dev wire
        ip link set lo up
        ip link set wire up
        tc qdisc add dev wire root tbf rate $rate burst 128k latency 50ms"
done
for node in $$ $SECOND_NODE; do
    await "the link did not come up" link_is_up "$node"
done
"$@"
