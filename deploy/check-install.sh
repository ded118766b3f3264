#!/bin/sh
# Installs Rollweir outside the checkout, from the release archive and with `cargo install --git`, and has each
# installation complete a canary through both plugins. `cargo install` takes what is committed.
#
# Usage: deploy/check-install.sh [archive] [git]
# PROFILE=dev checks debug builds instead. Builds go to CARGO_TARGET_DIR, or target/, and reuse what is there.
set -eu
cd "$(dirname "$0")/.."

export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_archive() {
  archive=$(deploy/dist.sh)
  mkdir -p "$1/bin"
  tar -xzf "$archive" -C "$1/bin" --strip-components 1
}

install_git() {
  url=file://$PWD
  (cd "$scratch" && cargo install --locked --profile "${PROFILE:-release}" --git "$url" --root "$1" \
    rollweir rollweir-plugin-argo rollweir-plugin-gateway-api rollweir-plugin-ingress rollweir-plugin-istio kubectl-rollweir)
}

[ $# -gt 0 ] || set -- archive git
for way; do
  "install_$way" "$scratch/$way"
  cargo build --locked --workspace --bin rollweir-sandbox
  ROLLWEIR_INSTALLED=$scratch/$way/bin cargo test --locked --workspace --test e2e -- operations::install
  echo "Installed from $way, Rollweir completes a canary through both plugins."
done
