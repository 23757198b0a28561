"""A real Slurm on the test hosts. It has no authentication, which is safe only because nothing else reaches them."""

import os
import subprocess

from hosts import Hosts, UnavailableError, find_program, wait_until

CPUS_PER_HOST = 8


def configuration(hosts: Hosts) -> str:
    folder, first = hosts.folder / "slurm", hosts.names[0]
    nodes = "".join(f"NodeName={host} NodeAddr={hosts.address(host)} CPUs={CPUS_PER_HOST}\n" for host in hosts.names)
    return f"""ClusterName=test
SlurmctldHost={first}({hosts.address(first)})
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmctldLogFile={folder}/controller.log
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
SlurmdSpoolDir={folder}/spool-%n
TmpFS={hosts.local}
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
KillWait=2
MessageTimeout=4
SlurmdTimeout=6
ReturnToService=2
{nodes}PartitionName=all Nodes=ALL Default=YES
"""


def start_slurm(hosts: Hosts) -> dict[str, str]:
    """Starts the daemons, which end with the hosts. Gives the variables that Slurm's commands need."""
    controller, daemon, sinfo = map(find_program, ("slurmctld", "slurmd", "sinfo"))
    if os.geteuid() != 0:
        raise UnavailableError("Slurm sets a job's groups, which needs root")
    folder = hosts.folder / "slurm"
    for name in ("state", *(f"spool-{host}" for host in hosts.names)):
        (folder / name).mkdir(parents=True)
    (folder / "slurm.conf").write_text(configuration(hosts))
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    env = {"PATH": os.environ["PATH"], **variables}
    for host, program in [(hosts.names[0], controller), *((host, daemon) for host in hosts.names)]:
        subprocess.run(hosts.on(host, program), env=env, stdin=subprocess.DEVNULL, check=True, timeout=60)

    def all_idle() -> bool:
        command = hosts.on(hosts.names[0], sinfo, "--noheader", "--Node", "--format=%t")
        states = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout.split()
        return states == ["idle"] * len(hosts.names)

    if not wait_until(all_idle, 30):
        raise RuntimeError("Slurm did not start:\n" + "".join(log.read_text() for log in folder.glob("*.log")))
    return variables
