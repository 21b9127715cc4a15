#!/bin/sh
# Usage: libraries-needed.sh FILE
# Prints the libraries that FILE is linked to and that are no part of glibc.
set -eu

LC_ALL=C readelf --dynamic "$1" |
    sed -En '/\[(lib(c|dl|m|pthread|rt)\.so|ld-linux)/d; s/.*\(NEEDED\).*\[(.*)\]/\1/p'
