# Builds and tests the sdist and the wheels, and keeps them as artifacts. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [pyproject.toml, CMakeLists.txt, "csrc/**", .github/workflows/wheels.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*.tar.gz

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    env:
      LIBOMP: /tmp/libomp
      LLVM: C:/Program Files/LLVM
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - if: runner.os == 'macOS'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'macOS'
        name: Install libomp
        shell: bash -el {0}
        run: micromamba create -y -p "$LIBOMP" -c conda-forge llvm-openmp=11.1.0

      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1

      - run: python -m pip install "cibuildwheel~=4.4"
      - run: python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.os }}
          path: wheelhouse/*.whl
