TARGET := $(or $(CARGO_TARGET_DIR),target)
# End-to-end tests mostly wait, so more of them than there are cores can run at once.
export RUST_TEST_THREADS ?= 6
# Built on their own, as they are shipped: with the rest of the workspace they would get features that only tests need.
MEASURED := -p rollweir -p rollweir-plugin-argo -p rollweir-plugin-gateway-api -p rollweir-plugin-ingress -p rollweir-plugin-istio

.PHONY: demo test bench sandbox lint dist build

## Roll out canaries on a local control plane. ARGS=--keep leaves the cluster up.
demo: build
	$(TARGET)/debug/rollweir-demo $(ARGS)

## Run the unit and end-to-end tests.
test: build
	cargo test --workspace --locked --no-fail-fast $(ARGS)

## Measure release binaries. ARGS picks scenarios and sizes, such as ARGS="fleet=100".
bench:
	cargo build --locked --release $(MEASURED)
	cargo build --locked --release -p rollweir-bench -p rollweir-sandbox -p kubectl-rollweir
	$(TARGET)/release/rollweir-bench $(ARGS)

## Start the local control plane alone.
sandbox: build
	$(TARGET)/debug/rollweir-sandbox $(ARGS)

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --test recorded --locked -- -D warnings

## Pack the release binaries and manifests into dist/.
dist:
	deploy/dist.sh

build:
	cargo build --workspace --locked
