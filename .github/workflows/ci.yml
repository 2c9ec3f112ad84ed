name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, ubuntu-latest]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # GitHub's runners allow long paths, and a stock Windows does not.
      - name: Switch long paths off
        if: runner.os == 'Windows'
        shell: pwsh
        run: Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install it with no compiler
        run: "python -m pip install --only-binary :all: --no-binary gputil ."
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest

  windows-sample:
    name: Build the sample with Visual Studio
    runs-on: windows-2022
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Switch long paths off
        run: Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - run: python -m pip install .
      - name: Build, deliver and verify
        run: tf-jni-wizard build sample --no-gpu --yes --out "$env:RUNNER_TEMP\the result"
      - name: Run it through the delivered launcher
        run: |
          $lines = & "$env:RUNNER_TEMP\the result\run-java.cmd" wizard.sample.Sample
          $lines
          if ($lines -notcontains "result=cpu") { exit 1 }

  windows-setup:
    name: Set up the ${{ matrix.api }} API on Windows
    strategy:
      fail-fast: false
      matrix:
        api: [current, legacy]
    runs-on: windows-2022
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Switch long paths off
        run: Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: python -m pip install .
      # The runner has no card, so one is named. TensorFlow then computes on the CPU.
      - name: Download, compile, deliver and verify
        run: >-
          tf-jni-wizard setup --api ${{ matrix.api }} --card "RTX 3060" --yes --accept-licenses
          --out "$env:RUNNER_TEMP\the result"
      - name: Verify it again by itself
        run: tf-jni-wizard verify "$env:RUNNER_TEMP\the result"
      - name: Run its example through its launcher
        run: |
          Set-Location "$env:RUNNER_TEMP\the result"
          $lines = .\run-java.cmd example\Example.java
          $lines
          if (-not ($lines -match "43.0")) { exit 1 }

  real-tools:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
