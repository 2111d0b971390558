# What scripts/test cannot run: the Windows suite on real Windows, and the display-free tests on macOS.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  windows:
    # Server 2022 has Windows 10's desktop, and Server 2025 that of Windows 11.
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-2022, python: "3.11" }
          - { os: windows-2025, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      UICALIPER_DESKTOP: "1" # the tests may take over the mouse and the keyboard
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - run: uv sync --locked
      - name: Make room for the test windows
        run: Set-DisplayResolution -Width 1920 -Height 1080 -Force
        shell: powershell
      - run: uv run uicaliper doctor
      - run: uv run pytest -p no:faulthandler tests/windows
      - run: uv run python -m benchmarks.windows
        if: ${{ !cancelled() }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.12"
      - run: uv sync --locked
      - run: uv run pytest -m "not live and not slow"
