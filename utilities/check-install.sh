#!/bin/sh
# Installs, uses and uninstalls what is built, and then its Debian package, in a temporary folder.
# Run it with `make check-install`, which sets the variables.
set -eu
: "${BUILD:?}" "${VERSION:?}" "${SONAME:?}" "${MAKE:?}" "${CC:?}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/elsewhere"

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# expect TEXT COMMAND...: it succeeds far from the checkout, and prints the text.
expect() {
  text=$1
  shift
  output=$(cd "$work/elsewhere" && "$@" 2>&1) || fail "$*: $output"
  case $output in
  *"$text"*) ;;
  *) fail "$*: no '$text' in: $output" ;;
  esac
}

# try_programs FOLDER, which has bin/ and share/.
try_programs() {
  data=$1/share/resource-query/data
  expect "Placed 116 jobs" "$1/bin/resource-query" -G "$data/kube-high-lod.graphml" \
    -e "fill $data/pod.yaml; stat"
  expect "data/ is in $1/share/resource-query." "$1/bin/resource-query" --help
  expect "data/ is in $1/share/resource-query." "$1/bin/resource-query" -e "help match"
  expect digraph "$1/bin/grug2dot" -o - "$data/small.graphml"
  expect "default/sweep: 3 of 3 pods" "$1/bin/kubectl-resource_query" \
    -L "$data/kubernetes/nodes.yaml" check "$data/kubernetes/job.yaml"
  # Only resource-query-serve gets as far as the machine's file.
  "$1/bin/resource-query" --serve 127.0.0.1:0 -L "$work/absent" 2>&1 | grep -q "$work/absent" ||
    fail "--serve does not reach resource-query-serve"
  # shellcheck disable=SC2016 # It is for the inner shell.
  expect _grug2dot bash -c '. "$0" && complete -p grug2dot' \
    "$1/share/bash-completion/completions/grug2dot"
  [ -f "$1/share/doc/resource-query/docs/commands.md" ] || fail "there are no docs"
  [ -z "$(find "$1" -xtype l)" ] || fail "links lead nowhere: $(find "$1" -xtype l)"
}

# flags_of PACKAGE DESTDIR LIBDIR
flags_of() {
  PKG_CONFIG_SYSROOT_DIR=$2 PKG_CONFIG_LIBDIR=$2$3/pkgconfig \
    PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 \
    pkg-config --cflags --libs "$1 = $VERSION"
}

# try_library DESTDIR PREFIX LIBDIR
try_library() {
  data=$1$2/share/resource-query/data
  flags=$(flags_of resource-query "$1" "$3")
  # shellcheck disable=SC2086 # Both are several words.
  $CC -std=c99 -Wall -Wextra -Wpedantic -Werror "$data/embed.c" $flags -o "$work/embed"
  for text in "116 jobs fit" "jobspec: fits from time 3600" "job 118 takes the place of job 1" \
    '"matched": {"count": 117'; do
    expect "$text" env LD_LIBRARY_PATH="$1$3" "$work/embed" "$data/kube-high-lod.graphml" \
      "$data/pod.yaml"
  done
  # shellcheck disable=SC2046,SC2086 # Both are several words.
  $CC -std=c99 -Wall -Wextra -Wpedantic -Werror t/reapi/calls.c -o "$work/reapi" \
    -include resource/reapi/bindings/c/reapi_cli.h $(flags_of resource-query-reapi "$1" "$3")
  expect "ok: reapi_cli" env LD_LIBRARY_PATH="$1$3/resource-query" "$work/reapi"
  [ ! -e "$1$3/libreapi_cli.so" ] || fail "libreapi_cli.so lies where Fluxion's may be wanted"
}

stage=$work/stage
prefix=/opt/rq
library=$stage$prefix/lib/$SONAME
$MAKE -s install DESTDIR="$stage" PREFIX=$prefix LIBDIR=$prefix/lib >/dev/null
try_programs "$stage$prefix"
try_library "$stage" $prefix $prefix/lib
expect "$prefix/share/resource" cat "$stage$prefix/share/man/man1/resource-query.1"
expect "[$SONAME]" readelf -d "$library"

exported=$(nm -D --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)
declared=$(sed -n 's/^[a-z].* \(rq_[a-z_]*\)(.*/\1/p' "$stage$prefix/include/resource-query.h" | sort)
[ "$exported" = "$declared" ] || fail "the library exports $exported, not $declared"
# ldd shows the libraries that it needs, and nm what is linked in.
if { ldd "$library" && nm "$library"; } | grep -E 'readline|libtinfo|libcurl|libssl'; then
  fail "the library has readline or the HTTP stack"
fi
echo "ok: make install"

$MAKE -s uninstall DESTDIR="$stage" PREFIX=$prefix LIBDIR=$prefix/lib
left=$(find "$stage" ! -type d -o -name '*resource-query*')
[ -z "$left" ] || fail "make uninstall left $left"
echo "ok: make uninstall"

package=$($MAKE -s deb)
dpkg-deb --extract "$package" "$work/deb"
try_programs "$work/deb/usr"
try_library "$work/deb" /usr "/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)"
expect "/usr/share/resource" zcat "$work/deb/usr/share/man/man1/resource-query.1.gz"
expect "MIT License" cat "$work/deb/usr/share/doc/resource-query/copyright"
fields=$(dpkg-deb --field "$package" Depends Built-Using)
for name in libc6 libhwloc libsimdjson libyaml-cpp libcurl "readline (= "; do
  expect "$name" echo "$fields"
done
echo "ok: make deb"
