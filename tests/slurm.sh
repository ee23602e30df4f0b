#!/bin/sh
# slurm.sh FOLDER COMMAND…: runs the command beside a one-node Slurm with two pretend GPUs.
# Call it as root in new network, host name, mount and process namespaces, so that nothing outside
# changes and no daemon outlives it. It exits with 77 if Slurm doesn't start.
set -eu
folder=$1
shift
trap 'exit 77' EXIT
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, getaddrinfo resolves nothing
hostname localhost
mount -t tmpfs none /etc/slurm  # the executor plugin strips SLURM_CONF
mkdir -p "$folder/state" "$folder/spool"
mknod "$folder/gpu0" c 1 3
mknod "$folder/gpu1" c 1 5
mungekey --create --keyfile "$folder/munge.key"
munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munge.pid" --log-file "$folder/munge.log" --seed-file "$folder/munge.seed"

echo "Name=gpu File=$folder/gpu[0-1]" >/etc/slurm/gres.conf
cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:2
PartitionName=other Nodes=localhost Default=YES State=DOWN
PartitionName=cards Nodes=localhost State=UP
PartitionName=cores Nodes=localhost State=UP
END
slurmctld
slurmd
for _ in $(seq 30); do
    if timeout 1 sinfo --noheader --partition cards --format %t | grep -qx idle; then
        # Another user has card 0, so a job that ignored Slurm's choice would show.
        sbatch --quiet --partition cards --gres gpu:1 --mem 1 --output /dev/null --wrap "sleep 600"
        trap - EXIT
        "$@"
        exit
    fi
    sleep 0.5
done
