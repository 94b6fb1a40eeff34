#!/bin/sh
# Installs the Python package in a new virtual environment, from the checkout and then from a wheel,
# and runs its tests and the manual's examples far from the checkout. Run it with `make check-python`.
# RQ_PIP_SOURCE=git+file://$PWD tries that too, which compiles everything anew.
set -eu
: "${RQ_BUILD:?}" "${PYTHON:?}"

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R data "$work"
"$PYTHON" -m venv "$work/venv"
pip() { "$work/venv/bin/pip" --quiet --disable-pip-version-check --no-cache-dir "$@"; }

pip wheel --no-index --wheel-dir "$work" .
for source in . "$work"/*.whl ${RQ_PIP_SOURCE-}; do
  pip install --no-index --force-reinstall "$source"
  (cd "$work" && venv/bin/python -B -m doctest -o ELLIPSIS "$checkout/docs/python.md" \
    "$checkout/docs/tutorial-python.md")
  echo "ok: pip install $source"
done
cd "$work"
RQ_PROGRAM=$checkout/$RQ_BUILD/resource-query venv/bin/python -B "$checkout/t/python/site_test.py"
