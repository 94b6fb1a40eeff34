#!/bin/sh
# Installs the Debian packages that the build and the tests need, and any given as arguments.
set -eu

packages="g++ make libboost-program-options-dev libboost-graph-dev libyaml-cpp-dev libsimdjson-dev
  libpugixml-dev libhwloc-dev libreadline-dev libfmt-dev zlib1g-dev libgtest-dev libgmock-dev
  libpng-dev libhowardhinnant-date-dev libcsv-dev
  libcurl4-openssl-dev libcpp-httplib-dev libssl-dev libbrotli-dev openssl dpkg-dev
  pkg-config python3 python3-jsonschema python3-yaml openapi-specification $*"

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "This is not a Debian system. Please install its equivalents of:" $packages
  exit 0
fi

missing=
for package in $packages; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
echo "Installing:$missing"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
