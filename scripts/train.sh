#!/usr/bin/env bash
# Trains, or resumes: scripts/train.sh CONFIG [flags]
exec "$(dirname "${BASH_SOURCE[0]}")/_with_config.sh" train "$@"
