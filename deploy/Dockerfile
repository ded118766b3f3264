# From the repository's root: docker build -f deploy/Dockerfile -t rollweir:0.1.0 .
FROM rust:1-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p rollweir -p rollweir-plugin-argo -p rollweir-plugin-gateway-api -p rollweir-plugin-ingress -p rollweir-plugin-istio
# Apart, so that the controller gets none of its features.
RUN cargo build --release --locked -p kubectl-rollweir

FROM debian:trixie-slim
# For metric providers and AWS, which are reached over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/rollweir \
     /src/target/release/rollweir-plugin-argo \
     /src/target/release/rollweir-plugin-gateway-api \
     /src/target/release/rollweir-plugin-ingress \
     /src/target/release/rollweir-plugin-istio \
     /src/target/release/kubectl-rollweir \
     /usr/local/bin/
USER 65532:65532
EXPOSE 8080 8090
ENTRYPOINT ["rollweir"]
