name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  make:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, targets: lint test test-kernels test-commands }
          - { system: macos-latest, targets: test-commands test-kernels test }
          - { system: windows-latest, targets: test-commands test-kernels }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make --keep-going ${{ matrix.targets }}
