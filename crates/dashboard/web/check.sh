#!/usr/bin/env bash
# Lints the dashboard's page and checks its types. The build needs neither tool. Arguments such as --write go to Biome.
set -euo pipefail
cd "$(dirname "$0")"
npx --yes --package @biomejs/biome@2.2.4 biome check --error-on-warnings "$@" .
npx --yes --package typescript@5.9.2 tsc --project .
