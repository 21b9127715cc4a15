#!/bin/sh
# Usage: fetch-release-kit.sh FOLDER
# Fetches what a release build needs from conda-forge: a glibc 2.28 to build against, and
# libraries that run on it. Debian's need glibc 2.34.
set -eu

command -v micromamba >/dev/null || { echo "fetch-release-kit: micromamba is not on PATH" >&2; exit 1; }
machine=$(uname -m)
platform=linux-$([ "$machine" = x86_64 ] && echo 64 || echo "$machine")
mkdir -p "$1"
cd "$1"
rm -rf packages sysroot cudaguard-libs notices complete

echo "Fetching glibc 2.28, libunwind and elfutils into $1"
micromamba create --quiet --yes --prefix "$PWD/packages" --override-channels --channel conda-forge \
    --no-deps "sysroot_$platform=2.28" "kernel-headers_$platform=4.18" libunwind=1.8 \
    elfutils=0.194 libzlib=1 liblzma=5 bzip2=1 zstd=1

# take PACKAGE NAME LIBRARY...
take() {
    # The notice stays behind in micromamba's cache.
    unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "packages/conda-meta/$1"-*.json)
    cat "$unpacked"/info/licenses/* >"notices/LICENSE.$2"
    shift 2
    for library; do cp -L "packages/lib/$library" cudaguard-libs/; done
}

mkdir cudaguard-libs notices
take libunwind libunwind libunwind.so.8
take elfutils elfutils libdw.so.1 libelf.so.1
take libzlib zlib libz.so.1
take liblzma xz liblzma.so.5
take bzip2 bzip2 libbz2.so.1.0
take zstd zstd libzstd.so.1
ln -s "packages/$machine-conda-linux-gnu/sysroot" sysroot
touch complete
