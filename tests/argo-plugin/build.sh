#!/usr/bin/env bash
# Builds the test plugin on two versions of Argo's module, into the folder given.
set -euo pipefail
into=$(realpath "$1")
cd "$(dirname "$0")"
go build -o "$into/argo-plugin-v1.10.0" .
go build -modfile v1.6.6.mod -tags nosteps -o "$into/argo-plugin-v1.6.6" .
