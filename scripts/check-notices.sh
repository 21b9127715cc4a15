#!/bin/sh
# Usage: check-notices.sh BUILD
# Fails unless BUILD has the licence notice of each library that it would ship.
set -eu

while read -r notice; do
    [ -s "$1/notices/$notice" ] && continue
    echo "Nothing may be shipped without the licence notice of ${notice#LICENSE.}, which this system lacks." \
        "Save it as $1/notices/$notice." >&2
    exit 1
done <"$1/deps/notices-needed"
