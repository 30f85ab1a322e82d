#!/usr/bin/env bash
# Usage: two_machines.sh none|kill|cut FILE COMMAND...
# Runs COMMAND on two ranks that share nothing but files and one link, each in a network namespace
# made here. Once FILE exists, kills the second rank or cuts the link. Exits as mpirun does.
set -euo pipefail

case $1 in
  --inside) shift ;;
  # Open MPI calls this in place of ssh, with a host's name and a command.
  --agent)
    shift 2
    exec ip netns exec far unshare -u sh -c "hostname far; $*"
    ;;
  # All processes end with the first of their namespace, so no fault leaves any behind.
  *) exec unshare -rnmupf --kill-child --mount-proc "$0" --inside "$@" ;;
esac
fault=$1 awaited=$2
shift 2

hostname near
mount -t tmpfs none /run
mkdir /run/mpi
ip netns add far
ip link add near0 type veth peer name far0 netns far
ip address add 10.0.0.1/24 dev near0
ip -n far address add 10.0.0.2/24 dev far0
for link in lo near0; do ip link set $link up; done
for link in lo far0; do ip -n far link set $link up; done

# Unless keepalives find a cut before the ranks do, mpirun waits for its far daemon until TCP gives up.
mpirun --allow-run-as-root --bind-to none --host 10.0.0.1,10.0.0.2 \
  -x PATH -x ASAN_OPTIONS=detect_leaks=0 \
  --mca oob_tcp_keepalive_time 1 --mca oob_tcp_keepalive_intvl 1 \
  --mca oob_tcp_keepalive_probes 1 \
  --mca plm_rsh_agent "$(realpath "$0") --agent" --mca orte_tmpdir_base /run/mpi \
  --mca pml ob1 --mca btl self,tcp "$@" &
job=$!
until [[ $fault == none || -e $awaited ]] || ! kill -0 $job 2>/dev/null; do sleep 0.05; done
case $fault in
  cut) ip link set near0 down ;;
  kill)
    for process in $(ip netns pids far); do
      if [[ $(<"/proc/$process/comm") == "${1##*/}" ]]; then kill -KILL "$process"; fi
    done
    ;;
esac
wait $job
