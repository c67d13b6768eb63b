"""Runs the script in real processes, which a test can kill, without importing TensorFlow each time.

As a program, it takes groups of jobs as JSON, forks for each job, and prints how they ended.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from importlib import import_module

import numpy as np
from support import ROOT, Result, launch_script


def job(*switches, fault=None, environment=None, **flags):
    """`fault` is `("module:attribute", which call, "before" or "after", what happens)`.

    What happens is a signal's name, `fill` for a full disk, or `dump` for a trainer's variables.
    """
    argv = [f"--{name}" for name in switches]
    argv += [f"--{name}={value}" for name, value in flags.items() if value is not None]
    return {"argv": argv, "fault": fault, "environment": environment or {}}


def run_jobs(*groups):
    """Each group is a job, or a list of jobs that run at the same time. Results nest likewise."""
    nested = [group if isinstance(group, list) else [group] for group in groups]
    places = [str(ROOT), str(ROOT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(places)}
    command = [sys.executable, __file__, json.dumps(nested)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            output = process.communicate(timeout=400)[0]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0
    results = [[Result(*result) for result in group] for group in json.loads(output)]
    return [each if isinstance(group, list) else each[0] for group, each in zip(groups, results)]


def plant(target, call, when, fault):
    module, path = target.split(":")
    owner, (*parents, name) = import_module(module), path.split(".")
    for parent in parents:
        owner = getattr(owner, parent)
    original, calls = getattr(owner, name), []

    def strike(first=None, *_):
        if fault == "fill":  # Every write past a file's first kilobytes now fails, for real.
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        elif fault == "dump":
            variables = first._graph.get_collection("variables")
            np.savez(os.environ["DUMP"], *first._session.run(variables))
        else:
            os.kill(os.getpid(), getattr(signal, fault))

    def faulty(*arguments, **options):
        calls.append(None)
        if (len(calls), when) == (call, "before"):
            strike(*arguments)
        result = original(*arguments, **options)
        if (len(calls), when) == (call, "after"):
            strike(*arguments)
        return result

    setattr(owner, name, faulty)


def start(job, log):
    import_module("run_sequence_labeling")

    pid = os.fork()
    if pid:
        return pid
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log.fileno(), stream.fileno())
    os.environ.update(job["environment"])
    if job["fault"]:
        plant(*job["fault"])
    sys.exit(launch_script(job["argv"]))


def finish(pid, log):
    status = os.waitpid(pid, 0)[1]
    log.seek(0)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return code, "", log.read().decode()


if __name__ == "__main__":
    ended = []
    for group in json.loads(sys.argv[1]):
        logs = [tempfile.TemporaryFile() for _ in group]  # noqa: SIM115
        pids = [start(job, log) for job, log in zip(group, logs)]
        ended.append([finish(pid, log) for pid, log in zip(pids, logs)])
    print(json.dumps(ended))
