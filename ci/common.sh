# shellcheck shell=bash
# Sets $checkout, and $python to one that imports this checkout's cutecheck from any folder.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${PYTHON:-$checkout/.venv/bin/python}
if [[ -z ${PYTHON:-} && ! -x $python ]]; then
  python=python3
fi
if ! command -v "$python" >/dev/null || ! "$python" -c 'import pytest, typer' 2>/dev/null; then
  echo "$python lacks cutecheck's dependencies: run 'make .venv', or set PYTHON" >&2
  exit 2
fi
export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$checkout
