# A tag such as v0.2.0 publishes the image, the archives and the chart. A run by hand builds them and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag and the manifests name one version
        run: |
          version=$(deploy/version.sh)
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$GITHUB_REF_NAME" = "v$version" ] ||
            { echo "The tag is $GITHUB_REF_NAME, and the version $version." >&2; exit 1; }
      - name: Build the archive
        run: |
          rustup toolchain install stable --profile minimal
          RUSTUP_TOOLCHAIN=stable deploy/dist.sh
      - name: Build the image, and start each program as a pod would
        run: |
          docker build --file deploy/Dockerfile --tag "rollweir:$ARCH" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          for program in rollweir rollweir-plugin-argo rollweir-plugin-gateway-api rollweir-plugin-ingress rollweir-plugin-istio; do
            docker run --rm --read-only --cap-drop ALL --entrypoint "$program" "rollweir:$ARCH" --help >/dev/null
          done
          docker save --output "dist/image-$ARCH.tar" "rollweir:$ARCH"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: dist/
          if-no-files-found: error
          retention-days: 7

  # Only this job may write, and only once both builds have passed.
  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Publish the image
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          image=$repository:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker load --input "dist/image-$arch.tar"
            docker tag "rollweir:$arch" "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          echo "IMAGE_REPOSITORY=$repository" >>"$GITHUB_ENV"
      - name: Publish the archives, and a chart that names that image
        run: |
          sed -i "s|^  repository: rollweir$|  repository: $IMAGE_REPOSITORY|" deploy/helm/rollweir/values.yaml
          helm package deploy/helm/rollweir --destination dist
          cd dist
          sha256sum -- *.tar.gz *.tgz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz *.tgz SHA256SUMS
