#!/bin/sh
# Lints the plugin contract, and checks that it breaks nothing in an earlier revision.
#
# Usage: proto/check.sh [REVISION]
# The default is the previous main: where this branch left main or, on main itself, the commit before.
set -eu
cd "$(dirname "$0")/.."

previous_main() {
    base=$(git merge-base HEAD origin/main || git merge-base HEAD main || git rev-parse HEAD)
    if [ "$base" = "$(git rev-parse HEAD)" ]; then git rev-parse --verify --quiet HEAD^; else echo "$base"; fi
}

buf lint

revision=${1:-$(previous_main 2>/dev/null || true)}
files=$([ -z "$revision" ] || git ls-tree -r --name-only "$revision" proto)
case $files in
    *.proto*) ;;
    *) echo "No earlier contract to compare with." && exit ;;
esac

earlier=$(mktemp -d)
trap 'rm -rf "$earlier"' EXIT
git archive "$revision" proto | tar -x -C "$earlier"
buf breaking --against "$earlier/proto"
