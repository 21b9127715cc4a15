#!/bin/sh
# Usage: fetch-aarch64.sh FOLDER
# Unpacks the system's packages for aarch64 into FOLDER: what the build needs, and a Python for the tests.
set -eu

rm -rf "$1"
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
cd "$1"
: >apt/status

echo "Fetching libraries and Python for aarch64 into $1"
set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
    -o "Dir::State=$PWD/apt" -o "Dir::State::Status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt"
apt-get "$@" update
apt-get "$@" install --download-only --no-install-recommends python3 libstdc++6 libunwind8 libcjson-dev \
    libdw-dev libiberty-dev
for package in apt/archives/*.deb; do dpkg-deb -x "$package" .; done
rm -rf apt
