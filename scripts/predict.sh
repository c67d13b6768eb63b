#!/usr/bin/env bash
# Tags the test set with the run's best model: scripts/predict.sh CONFIG [flags]
exec "$(dirname "${BASH_SOURCE[0]}")/_with_config.sh" predict "$@"
