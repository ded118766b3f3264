#!/bin/sh
# Prints the version, if the crates, the chart and the Kustomize bases agree on it.
set -eu
cd "$(dirname "$0")/.."

versions=$({
  sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml
  sed -n 's/^\(version\|appVersion\): //p' deploy/helm/rollweir/Chart.yaml
  find deploy/kustomize -name '*.yaml' -exec sed -n 's/^ *image: rollweir://p' {} +
} | sort -u)

if [ "$(echo "$versions" | wc -l)" -ne 1 ]; then
  printf 'Cargo.toml, Chart.yaml and the images in deploy/kustomize name different versions:\n%s\n' "$versions" >&2
  exit 1
fi
echo "$versions"
