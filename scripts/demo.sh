#!/usr/bin/env bash
# Sets up, then trains, evaluates and predicts on data/: scripts/demo.sh [flags]
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

run="$root/output/demo"
previous=
for flag in "$@"; do
  [[ "$flag" != --output_dir=* ]] || run="${flag#*=}"
  [[ "$previous" != --output_dir ]] || run="$flag"
  previous="$flag"
done
"$root/scripts/train.sh" "$root/configs/demo.flags" --do_eval --do_predict \
  --data_dir="$root/data" --output_dir="$run" "$@"

printf '\nThree new sentences:\n'
"$root/scripts/run" spanwise tag "$run/model" --to text <<'TEXT'
患者右下腹疼痛两天，伴恶心，腹部CT提示急性阑尾炎。
既往有高血压十年，长期口服硝苯地平，今晨出现头晕。
入院后复查血常规，给予头孢曲松抗感染，咳嗽好转。
TEXT
printf '\nThe model is in %s/model. For its curves: scripts/tensorboard.sh %s\n' "$run" "$run"
