#!/usr/bin/env bash
# Scores the run's best model on dev: scripts/eval.sh CONFIG [flags]
exec "$(dirname "${BASH_SOURCE[0]}")/_with_config.sh" eval "$@"
