"""The slow path of scripts/run: brings the right environment up to date, and marks it ready."""

from __future__ import annotations

import os
import sys

from _environments import machine
from _environments.common import report_failures
from _environments.installing import prepare


def main() -> None:
    target = machine.choose(
        os.environ.get("SPANWISE_ENV", ""), machine.conda_platform(), machine.gpu_capability()
    )
    prepare(target, key=sys.argv[1])


if __name__ == "__main__":
    sys.exit(report_failures(main))
