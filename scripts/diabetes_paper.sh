#!/usr/bin/env bash
# Trains the diabetes paper's five models and prints its table. Started again, it resumes.
#   scripts/diabetes_paper.sh DATA_DIR [flags for every run]
# MODELS="idcnn_crf bilstm_crf" trains only those; RUNS moves the runs from output/diabetes.
set -euo pipefail
scripts="$(dirname "${BASH_SOURCE[0]}")"
if [[ ! -d "${1:-}" ]]; then
  echo "Usage: scripts/diabetes_paper.sh DATA_DIR [flags]; DATA_DIR holds train, dev and test." >&2
  exit 2
fi
runs="${RUNS:-output/diabetes}"

status=0
failed=
for model in ${MODELS:-idcnn_crf bilstm_crf bilstm_att_crf bert_bilstm_crf albert_bilstm_crf}; do
  echo "== $model" >&2
  # A model that fails, such as one that cannot be downloaded, does not cost the others their rows.
  "$scripts/train.sh" "diabetes_$model" --do_predict --data_dir="$1" "${@:2}" \
    --output_dir="$runs/$model" >&2 || { status=$?; failed+=" $model"; }
  [[ $status -ne 130 ]] || exit 130
done
"$scripts/run" python "$scripts/_paper_table.py" "$runs" $failed
exit "$status"
