#!/usr/bin/env bash
# Makes a Python environment in the folder given, by default .venv, and generates the contract's modules.
set -euo pipefail
environment=$(realpath -m "${1:-$(dirname "$0")/.venv}")
cd "$(dirname "$0")"
python3 -m venv "$environment"
"$environment/bin/pip" install --quiet --requirement requirements.txt
"$environment/bin/python" -m grpc_tools.protoc -I ../../../proto --python_out=. --pyi_out=. --grpc_python_out=. \
    ../../../proto/rollweir/plugin/v1/*.proto
