#!/bin/sh
# install.sh install|uninstall, for utilities/install.mk, which sets the variables.
set -eu
: "${BUILD:?}" "${VERSION:?}" "${SONAME:?}" "${PROGRAMS:?}" "${PREFIX?}" "${LIBDIR?}" "${DESTDIR=}"
action=${1-}
case $action in
install | uninstall) ;;
*) echo "usage: $0 install|uninstall" >&2 && exit 2 ;;
esac
umask 022

for folder in "$PREFIX" "$LIBDIR"; do
  case $folder in
  /*) ;;
  *) echo "PREFIX and LIBDIR must be absolute paths, and '$folder' is not." >&2 && exit 1 ;;
  esac
done

share=$PREFIX/share
completions=$share/bash-completion/completions

# Both actions go through the one list below, by way of these.
remove() { rm -f "$DESTDIR$1"; }

make_room() {
  mkdir -p "$(dirname "$DESTDIR$1")"
  remove "$1"
}

copy() { # MODE FILE TARGET
  [ "$action" = install ] || { remove "$3" && return; }
  make_room "$3"
  install -m "$1" "$2" "$DESTDIR$3"
}

link() { # NAME TARGET
  [ "$action" = install ] || { remove "$2" && return; }
  make_room "$2"
  ln -s "$1" "$DESTDIR$2"
}

for_sed() { printf '%s\n' "$1" | sed 's/[\\&|]/\\&/g'; }

fill_in() { # FILE TARGET
  [ "$action" = install ] || { remove "$2" && return; }
  make_room "$2"
  sed -e "s|/usr/local|$(for_sed "$PREFIX")|" -e "s|@VERSION@|$VERSION|" \
    -e "s|@LIBDIR@|$(for_sed "$LIBDIR")|" "$1" >"$DESTDIR$2"
}

# The folder is ours alone, so what an older version left there goes too.
copy_folder() { # TARGET FILE...
  target=$DESTDIR$1
  shift
  rm -rf "$target"
  [ "$action" = install ] || return 0
  mkdir -p "$target"
  cp -R "$@" "$target"
  chmod -R u=rwX,go=rX "$target"
}

for program in $PROGRAMS; do
  copy 755 "$BUILD/$program" "$PREFIX/bin/$program"
done
link resource-query "$PREFIX/bin/kubectl-resource_query"
for page in man/*.1; do
  fill_in "$page" "$share/man/man1/${page#man/}"
done
link resource-query.1 "$share/man/man1/resource-query-serve.1"
copy 644 utilities/packaging/completion.bash "$completions/resource-query"
link resource-query "$completions/grug2dot"
copy_folder "$share/resource-query" data
copy_folder "$share/doc/resource-query" docs LICENSE README.md
link ../../resource-query/data "$share/doc/resource-query/data"

copy 644 "$BUILD/$SONAME" "$LIBDIR/$SONAME"
link "$SONAME" "$LIBDIR/libresource-query.so"
copy 644 src/capi/resource-query.h "$PREFIX/include/resource-query.h"
fill_in utilities/packaging/resource-query.pc "$LIBDIR/pkgconfig/resource-query.pc"

# In folders of their own, so that they never take the place of an installed Fluxion's. Programs
# include the header by three of its paths in Fluxion's source.
copy_folder "$LIBDIR/resource-query" "$BUILD/libreapi_cli.so"
fill_in utilities/packaging/resource-query-reapi.pc "$LIBDIR/pkgconfig/resource-query-reapi.pc"
headers=$PREFIX/include/resource-query
copy_folder "$headers" src/reapi/reapi_cli.h
link ../../../../reapi_cli.h "$headers/resource/reapi/bindings/c/reapi_cli.h"
link ../../../../reapi_cli.h "$headers/resource/reapi/bindings/c/resource_status.h"
link ../../../reapi_cli.h "$headers/resource/policies/base/match_op.h"

# The loader finds a library in /usr/local/lib only through its cache.
if [ -z "$DESTDIR" ] && [ "$(id -u)" = 0 ] && command -v ldconfig >/dev/null; then
  ldconfig
fi
[ "$action" != install ] || echo "Installed in $DESTDIR$PREFIX"
