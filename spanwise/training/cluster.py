"""Which devices and machines train together: `--num_devices`, and `TF_CONFIG`."""

from __future__ import annotations

import json
import os
import re
import socket
from dataclasses import dataclass, field

from spanwise.devices import gpu_count
from spanwise.errors import InputError, tr

_JOBS = ("chief", "worker")
_EXAMPLE = tr(
    'Write it as {"cluster": {"worker": ["a:2222", "b:2222"]}, '
    '"task": {"type": "worker", "index": 0}}, or unset it to train on this machine alone.'
)


@dataclass(frozen=True)
class Cluster:
    devices: int = 1  # On each machine.
    jobs: dict[str, list[str]] = field(default_factory=dict)  # Empty for one machine.
    job: str = "worker"
    index: int = 0

    @classmethod
    def find(cls, devices: int) -> Cluster:
        if 0 < gpu_count() < devices:
            raise InputError(
                tr("--num_devices is {}, but TensorFlow sees {} GPU(s)", devices, gpu_count()),
                "Lower it, or check CUDA_VISIBLE_DEVICES.",
            )
        try:
            config = json.loads(os.environ.get("TF_CONFIG") or "{}")
            if not config.get("cluster"):
                return cls(devices)
            task = config["task"]
            cluster = cls(devices, config["cluster"], task["type"], int(task.get("index", 0)))
            cluster._check()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            reason = tr("it lacks {}", error) if isinstance(error, KeyError) else error
            raise InputError(tr("TF_CONFIG cannot be used ({})", reason), _EXAMPLE) from None
        return cluster

    def _check(self) -> None:
        if not set(self.jobs) <= set(_JOBS) or len(self.jobs.get("chief", ())) > 1:
            raise ValueError("it may name only workers, and at most one chief")
        if not all(re.fullmatch(r"\S+:\d+", address) for address in self.addresses):
            raise ValueError("each job must be a list of host:port")
        if len(set(self.addresses)) < len(self.addresses):
            raise ValueError("it has an address twice")
        if not 0 <= self.index < len(self.jobs.get(self.job, ())):
            raise ValueError(f"the cluster has no {self.job} {self.index}")

    def all_answer(self) -> bool:
        """Whether every machine still accepts connections."""
        try:
            for host, _, port in (address.rpartition(":") for address in self.addresses):
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError:
            return False
        return True

    @property
    def addresses(self) -> list[str]:
        """The chief's first: without a job of that name, it is worker 0."""
        return [address for job in _JOBS for address in self.jobs.get(job, ())]

    @property
    def rank(self) -> int:
        return self.addresses.index(self.jobs[self.job][self.index]) if self.jobs else 0

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    @property
    def machines(self) -> int:
        return max(len(self.addresses), 1)

    @property
    def replicas(self) -> int:
        return self.machines * self.devices

    @property
    def is_distributed(self) -> bool:
        return bool(self.jobs) or self.devices > 1
