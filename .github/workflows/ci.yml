name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        part: [lint, tests, outside, packages]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --component rustfmt,clippy && rustup default 1.95
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        if: matrix.part != 'tests'
        with:
          path: ~/.cache/jfrkit
          # The virtual environment links to this very Python.
          key: tools-${{ matrix.part }}-${{ steps.python.outputs.python-version }}-${{ hashFiles('.ci/install', '**/requirements.txt', '.ci/scripts/package-lock.json') }}
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.part }}
      - run: .ci/run ${{ matrix.part }}
        env:
          # The corpus of other projects' recordings is not part of this repository.
          JFRKIT_NO_SHARED: "1"

  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --no-fail-fast
