# Copy this to .github/workflows/ui-tests.yml. docs/tutorial.md of uicaliper explains it.
name: UI tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ui-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install the private desktop and the app
        run: |
          sudo apt-get update
          sudo apt-get install -y python3-venv xvfb openbox dbus at-spi2-core fontconfig fonts-dejavu-core libxkbcommon-x11-0 mousepad
      # uicaliper is not on PyPI, so its wheel is kept in the repository.
      - name: Install uicaliper and pytest
        run: |
          python3 -m venv .venv
          .venv/bin/pip install vendor/uicaliper-*.whl pytest pytest-xdist
      - name: Run the tests
        run: .venv/bin/pytest tests -n 2 --junitxml=uicaliper-results/junit.xml
        # env:
        #   UICALIPER_SECRET_PASSWORD: ${{ secrets.TEST_PASSWORD }}
      - name: Keep the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: uicaliper-results
          path: |
            uicaliper-results/
            uicaliper-failures/
