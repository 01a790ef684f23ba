#!/usr/bin/env bash
# Starts a one-node Slurm in namespaces of its own, and holds a job array to an unsharded run.
# usage: slurm_test.sh FOLDER_OF_KERNELGATE
set -euo pipefail
PATH=$1:$PATH:/usr/sbin
here=$(dirname "$(readlink -f "$0")")

if [[ ${2:-} != inside ]]; then
  if ((EUID != 0)) || ! hash slurmctld munged ip || ! unshare --net --pid --fork true; then
    echo "skipped: needs root, and the packages slurm-wlm, munge and iproute2" && exit 77
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  chmod 755 "$scratch"
  cd "$scratch"
  # The daemons end with this namespace.
  unshare --net --pid --fork --kill-child --mount-proc bash "$here/slurm_test.sh" "$1" inside
  exit
fi

ip link set lo up
ip addr add 127.0.0.2/8 dev lo
mkdir state spool
head -c 1024 /dev/urandom >key
chmod 400 key
munged --force --key-file="$PWD/key" --socket="$PWD/socket" --pid-file="$PWD/munged.pid" \
  --log-file="$PWD/munged.log" --seed-file="$PWD/seed"
host=$(hostname -s)
export SLURM_CONF=$PWD/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$PWD/socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
EOF
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
until [[ $(sinfo --noheader --format=%T) == idle ]]; do sleep 0.5; done

cases=(--variant eigen --no-timing)
kernelgate run "${cases[@]}" --out whole.json >/dev/null
kernelgate accept whole.json
"$here/submit.sh" 4 jobs "${cases[@]}"
# A record is a line.
records() { grep '^{"id":' "$1"; }
diff <(records whole.json) <(records jobs/run-*/run.json)
(($(records whole.json | wc -l) >= 4))
