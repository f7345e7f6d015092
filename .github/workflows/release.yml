# Builds, installs and runs the packages on each platform. A tag such as v0.2.0 also publishes them.
# docs/install.md says what to set up first.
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

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  crates:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo test --workspace --locked
      - run: cargo package --workspace --locked

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$CARGO_BUILD_TARGET"
      - run: pip install 'maturin<2' pytest uv
      - run: .ci/package
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "target/$CARGO_BUILD_TARGET/dist/retrial" | grep -E 'static(-pie|ally) linked'
      - run: pytest --noconftest .ci/test_packages.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [crates, build]
    strategy:
      # A job for each place, so that one that fails can be run again alone.
      fail-fast: false
      matrix:
        to: [github, pypi, npm]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5

      - if: matrix.to == 'github'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cat ./*/*.sha256 >hashes
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --notes-file hashes ./*/*.tar.gz ./*/*.sha256

      - if: matrix.to == 'pypi'
        run: mkdir dist && mv ./*/*.whl dist
      - if: matrix.to == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1

      - if: matrix.to == 'npm'
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        # The launcher goes last, so that nobody installs it without a binary.
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for file in ./*/retrial-[a-z]*.tgz ./x86_64-unknown-linux-musl/retrial-[0-9]*.tgz; do
            npm publish "$file"
          done
