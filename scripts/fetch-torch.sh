#!/bin/sh
# Usage: fetch-torch.sh FOLDER
# Installs a Python with PyTorch for the CPU, from conda-forge. PyPI's needs gigabytes of CUDA.
set -eu

command -v micromamba >/dev/null || { echo "fetch-torch: micromamba is not on PATH" >&2; exit 1; }
echo "Fetching PyTorch into $1"
rm -rf "$1"
micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
    python=3.12 'pytorch=2.13.*=cpu_generic*'
