#!/usr/bin/env bash
# Runs the job array of examples/slurm on a real Slurm of one node, kills one part, and runs that part again.
# It needs root, and Debian's munge, slurmctld, slurmd and slurm-client. The daemons listen on loopback only.
# Usage: tests/slurm.sh DIRECTORY   where pqsign is
set -euo pipefail
examples=$(cd "$(dirname "$0")/../examples/slurm" && pwd)
PATH=$(cd "$1" && pwd):$PATH
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
trap 'kill $(jobs -p); wait; rm -r "$work"' EXIT

# With NoInAddrAny the daemons bind to the address of the host's name, so give them a host whose name is localhost.
daemon() { unshare --uts sh -c 'hostname localhost && exec "$@"' - "$@" >>daemons.log 2>&1 & }
await() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.1
  done
  tail -n 20 daemons.log out/*.log >&2
  echo "gave up waiting for: $*" >&2
  return 1
}

export SLURM_CONF=$work/slurm.conf
cat >slurm.conf <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=24 Gres=gpu:3
PartitionName=main Nodes=localhost Default=YES
EOF
echo CgroupPlugin=cgroup/v1 >cgroup.conf
printf 'Name=gpu File=/dev/%s\n' null zero full >gres.conf # Slurm hands out any device as a GPU
mkdir state spool
mungekey --create --keyfile munge.key
daemon munged --foreground --force --socket "$work/munge.socket" --key-file "$work/munge.key" \
  --pid-file "$work/munged.pid" --seed-file "$work/munged.seed"
await test -S munge.socket
daemon slurmctld -D
daemon slurmd -D -N localhost
idle() { [[ $(sinfo -ho %t 2>/dev/null) == idle ]]; }
await idle

pqsign keygen -q -o key
cp -r /usr/include/linux tree
truncate -s 1T tree/0-large # part 0 takes it, and so lives until it is killed
mapfile -t jobs < <("$examples/submit.sh" key tree out 3)
only_part_0_is_writing() { [[ -e out/part-1.json && -e out/part-2.json && -n $(find out -name '.pqsign-*') ]]; }
await only_part_0_is_writing
asked=$(squeue -h -j "${jobs[0]}_0" -o '%C %b'),$(squeue -h -j "${jobs[1]}" -o %C)
[[ $asked == 8\ *gpu:1,8 ]] || { echo "the jobs asked for these cores and GPUs: $asked" >&2 && exit 1; }
scancel --batch --signal=KILL "${jobs[0]}_0"
drained() { [[ -z $(squeue -h) ]]; }
await drained
[[ ! -e out/part-0.jsonl && ! -e out/total.json ]]

truncate -s 1M tree/0-large
again=$(sbatch --parsable --array=0 --output=out/again.log "$examples/sign-part.sh" key.key tree out 3)
sbatch --wait --dependency="afterok:$again" --output=out/whole.log "$examples/verify-whole.sh" key.pub tree out 3
jq -e --argjson files "$(find tree -type f | wc -l)" '.parts == 3 and .items == $files' out/total.json
[[ -z $(find out -name '.pqsign-*') ]]
echo "The array ${jobs[0]} was completed after a kill."
