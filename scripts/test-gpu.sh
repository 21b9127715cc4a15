#!/bin/sh
# Runs tests/gpu with the Python that has the frameworks.
exec "$(dirname "$0")/gpu-python.sh" -m pytest -n "${JOBS:-6}" tests/gpu "$@"
