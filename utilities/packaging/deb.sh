#!/bin/sh
# Makes a Debian package of what is built, for utilities/install.mk, which sets the variables.
# ARCHIVES are the static libraries in the programs.
set -eu
: "${BUILD:?}" "${VERSION:?}" "${SONAME:?}" "${ARCHIVES=}"
umask 022

command -v dpkg-shlibdeps >/dev/null || { echo "Please install dpkg-dev." >&2 && exit 1; }
architecture=$(dpkg --print-architecture)
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
package=$BUILD/resource-query_${VERSION}_$architecture.deb

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/resource-query
doc=$root/usr/share/doc/resource-query

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir utilities/packaging/install.sh install >/dev/null
strip --strip-unneeded "$root"/usr/bin/* "$root$libdir/$SONAME" "$root$libdir"/resource-query/*.so
for page in "$root"/usr/share/man/man1/*.1; do
  if [ -L "$page" ]; then
    ln -s "$(readlink "$page").gz" "$page.gz"
    rm "$page"
  else
    gzip -9n "$page"
  fi
done

# Code that is linked in brings its terms along, and its source must stay available.
cat utilities/packaging/copyright "$doc/LICENSE" >"$doc/copyright"
rm "$doc/LICENSE"
mkdir "$doc/linked-in"
built_using=
for archive in $ARCHIVES; do
  owner=$(dpkg-query --search "$archive" | cut -d: -f1)
  [ -n "$owner" ] || { echo "$archive is linked in, but is from no package." >&2 && exit 1; }
  source=$(dpkg-query --show -f '${source:Package} (= ${source:Version})' "$owner:$architecture")
  cp "/usr/share/doc/$owner/copyright" "$doc/linked-in/${source%% *}"
  built_using="$built_using${built_using:+, }$source"
done

mkdir "$root/DEBIAN"
echo "libresource-query ${SONAME##*.} resource-query (>= $VERSION)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
cp utilities/packaging/control "$work/debian/control"
printf 'resource-query (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' \
  "$VERSION" "$VERSION" "$(sed -n 's/^Maintainer: //p' utilities/packaging/control)" \
  "$(date -R -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")" >"$work/debian/changelog"
gzip -9n <"$work/debian/changelog" >"$doc/changelog.gz"
(
  cd "$work"
  dpkg-shlibdeps --warnings=0 "$root"/usr/bin/* "$root$libdir/$SONAME" "$root$libdir"/resource-query/*.so
  dpkg-gencontrol -P"$root" -V"linked-in=$built_using"
  cd "$root"
  find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
)
dpkg-deb --root-owner-group -Zxz -z1 --build "$root" "$package" >/dev/null
echo "$package"
