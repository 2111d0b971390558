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
    runs-on: ubuntu-latest
    container: debian:12 # the system that you record on, so that the app and its fonts are the same
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install the private desktop and the app
        run: |
          apt-get update
          apt-get install -y --no-install-recommends python3-venv xvfb openbox dbus at-spi2-core fonts-dejavu-core libxkbcommon-x11-0 mousepad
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
