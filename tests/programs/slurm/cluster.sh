#!/bin/sh
# As the first process of new mount, network, UTS and PID namespaces: runs a Slurm cluster in the
# current folder, says "ready", and ends it all when its standard input closes.
#
# node1 to node3 each have the computer's first two CPUs, and a /mnt of their own. Those CPUs pass
# for $1 threads of each core.
set -e
threads=$1 cores=$((2 / $1))
hostname login
mount -t sysfs none /sys # for its list of network devices
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
mount -t tmpfs none /mnt
printf '127.0.0.1 localhost\n' >hosts
printf '10.77.0.%s\n' '9 login' '1 node1' '2 node2' '3 node3' >>hosts
mount --bind hosts /etc/hosts
ip link set lo up
# MPI libraries pass over the device lo. Packets to this one's addresses still go by loopback.
ip link add cable type veth peer name far
ip link set far up
ip link set cable up
for host in 9 1 2 3; do ip address add 10.77.0.$host/24 dev cable; done

cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool-%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/%n.log
AuthInfo=cred_expire=5
LaunchParameters=use_interactive_step
MailProg=/bin/true
MpiDefault=pmix
TmpFS=/mnt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MessageTimeout=30
NodeName=DEFAULT Sockets=1 CoresPerSocket=$cores ThreadsPerCore=$threads
NodeName=node1 Port=6821
NodeName=node2 Port=6822
NodeName=node3 Port=6823
PartitionName=all Nodes=ALL Default=YES
END
# Nothing uses cgroups, and the computer's are hidden. This plug-in does not look for them.
echo CgroupPlugin=cgroup/v1 >cgroup.conf

mkdir -m 755 /run/munge /run/state
mkdir -m 700 /run/key
mungekey --create --keyfile /run/key/munge.key
munged --key-file /run/key/munge.key --seed-file /run/key/seed --log-file /run/key/log
slurmctld
export HWLOC_SYNTHETIC="pack:1 core:$cores pu:$threads" HWLOC_THISSYSTEM=1
for node in node1 node2 node3; do
    mkdir /run/spool-$node
    unshare --uts --mount sh -ec "hostname $node; mount -t tmpfs none /mnt; exec slurmd -N $node"
done
timeout 40 sh -c 'until [ "$(sinfo -h -t idle -o %D)" = 3 ]; do sleep 0.05; done'
echo ready
cat >/dev/null
