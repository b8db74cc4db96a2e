#!/usr/bin/env bash
# Run the demo through a real one-node scheduler on loopback, and compare with a local run.
# Usage, after `make demo`: tests/cluster.sh slurm|htcondor [ARGUMENTS OF THE DEMO]
# Slurm: run as root, with Debian's slurm-wlm, slurmdbd and mariadb-server (the executor reads job
# states from the accounting database).
# HTCondor: run as another user, with its daemons on the PATH. See docs/clusters.md.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) scheduler=$1
shift
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
export PATH=$root/.venv/bin:$PATH
python -m pip install --quiet "snakemake-executor-plugin-$scheduler"

await() {
    for _ in $(seq 60); do "$@" &>/dev/null && return; sleep 1; done
    echo "Timed out waiting for: $*" >&2
    tail -n 20 ./*.log log/* >&2
    return 1
}

start_slurm() {
    mkdir state spool
    mungekey --create --keyfile "$work/munge.key"
    munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &>munge.log &
    mariadb-install-db --no-defaults --datadir="$work/database" --user=root &>database.log
    mariadbd --no-defaults --datadir="$work/database" --user=root --skip-grant-tables \
        --socket="$work/database.socket" --bind-address=127.0.0.1 --port=16816 &>>database.log &
    await mariadb-admin --socket="$work/database.socket" ping

    export SLURM_CONF=$work/slurm.conf
    # Inside a job, the executor clears SLURM_CONF before it calls srun.
    mkdir bin
    printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" >bin/srun
    chmod +x bin/srun
    export PATH=$work/bin:$PATH
    cat >slurmdbd.conf <<END
AuthInfo=socket=$work/munge.socket
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=16819
CommunicationParameters=NoInAddrAny
SlurmUser=root
PidFile=$work/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=16816
END
    chmod 600 slurmdbd.conf
    cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=16819
AccountingStoragePass=$work/munge.socket
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=test Nodes=localhost Default=YES MaxTime=INFINITE State=UP
END
    slurmdbd -D &>slurmdbd.log &
    await sacctmgr --immediate add cluster test
    slurmctld -D &>slurmctld.log &
    slurmd -D -N localhost &>slurmd.log &
    await srun --immediate=5 --mem=10 true
    options+=(--slurm-init-seconds-before-status-checks 2)
}

start_htcondor() {
    command -v condor_master || { echo "condor_master is not on the PATH" >&2; return 1; }
    mkdir log spool execute
    export CONDOR_CONFIG=$work/condor_config
    cat >condor_config <<END
RELEASE_DIR = $(dirname "$(dirname "$(command -v condor_master)")")
LOCAL_DIR = $work
LOCK = $work/log
RUN = $work/log
LIBEXEC = \$(RELEASE_DIR)/libexec/condor
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:19618
NETWORK_INTERFACE = 127.0.0.1
NETWORK_HOSTNAME = localhost
BIND_ALL_INTERFACES = False
USE_SHARED_PORT = False
ENABLE_IPV6 = False
UID_DOMAIN = localhost
FILESYSTEM_DOMAIN = localhost
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = 127.0.0.1
ALLOW_WRITE = 127.0.0.1
ALLOW_DAEMON = 127.0.0.1
ALLOW_NEGOTIATOR = 127.0.0.1
ALLOW_ADMINISTRATOR = 127.0.0.1
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
RUNBENCHMARKS = False
END
    condor_master -f &>master.log &
    await sh -c 'condor_status | grep -q slot && condor_q'
}

options=(--seconds-between-status-checks 2)
"start_$scheduler"
lhc-anomaly demo "$@" --profile "$scheduler" "${options[@]}" ||
    { find .snakemake -name '*.err' -o -path '*slurm_logs*.log' | xargs tail -n 30; exit 1; }
python "$root/tests/same_results.py" "$root/results/demo" results/demo
