#!/bin/sh
# Builds the release archive for this machine into dist/, and prints its path.
# PROFILE=dev packs a debug build instead. CARGO_TARGET_DIR is honoured.
set -eu
cd "$(dirname "$0")/.."

programs="rollweir rollweir-plugin-argo rollweir-plugin-gateway-api rollweir-plugin-ingress rollweir-plugin-istio kubectl-rollweir"
profile=${PROFILE:-release}
built=${CARGO_TARGET_DIR:-target}/$(echo "$profile" | sed 's/^dev$/debug/')

# Only these packages are selected, or their dependencies would get features that only tests need.
# shellcheck disable=SC2046,SC2086
cargo build --locked --profile "$profile" $(printf -- '-p %s ' $programs) >&2

name=rollweir-$("$built/rollweir" --version | cut -d ' ' -f 2)-$(rustc -vV | sed -n 's/^host: //p')
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/$name/deploy" dist
for program in $programs; do
  cp "$built/$program" "$stage/$name"
done
cp -R LICENSE README.md docs "$stage/$name"
cp -R deploy/helm deploy/kustomize deploy/monitoring "$stage/$name/deploy"

tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
echo "$PWD/dist/$name.tar.gz"
