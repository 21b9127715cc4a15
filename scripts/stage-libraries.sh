#!/bin/sh
# Usage: stage-libraries.sh BUILD
# Copies the libraries in docs/NOTICE, their headers and their licences into BUILD, from the system or else
# from its packages, which are downloaded and unpacked rather than installed, so that no root is needed.
# What BUILD already holds is kept.
set -eu

build=$1
libraries=$build/cudaguard-libs
deps=$build/deps
unpacked=$deps/unpacked
triplet=$("${CC:-cc}" -print-multiarch 2>/dev/null || true)
# Tests point this at an empty folder, to stand for a machine without the packages.
system=${SYSTEM_ROOT:-}

# copy_first TARGET SOURCE...
copy_first() {
    target=$1
    shift
    mkdir -p "${target%/*}"
    for root in "$system" "$unpacked"; do
        for source; do
            [ -e "$target" ] || [ ! -e "$root$source" ] || cp -L "$root$source" "$target"
        done
    done
    [ -e "$target" ]
}

# copy_library FOLDER NAME
copy_library() {
    copy_first "$1/$2" "/usr/lib/$triplet/$2" "/lib/$triplet/$2" "/usr/lib64/$2" "/usr/lib/$2" "/usr/local/lib/$2"
}

# copy_notice NAME DEBIAN_FILE OTHER_FILE...
# A system may have dropped its documentation. Only what is to be shipped insists on a notice.
copy_notice() {
    echo "LICENSE.$1" >>"$deps/notices-needed"
    copy_first "$build/notices/LICENSE.$1" "/usr/share/$2" "/usr/share/$3" "/usr/share/${4:-$3}" || true
}

copy_notices_of() {
    case $1 in
    libunwind.*) copy_notice libunwind doc/libunwind8/copyright licenses/libunwind/COPYING licenses/libunwind/LICENSE ;;
    libcjson.*) copy_notice cJSON doc/libcjson1/copyright licenses/cjson/LICENSE ;;
    libdw.* | libelf.*)
        copy_notice elfutils doc/libelf1/copyright doc/libelf1t64/copyright licenses/elfutils-libelf/COPYING-LGPLV3
        # The third LGPL is a supplement to the GPL, and asks for both texts.
        copy_notice LGPL-3 common-licenses/LGPL-3 licenses/elfutils-libelf/COPYING-LGPLV3
        copy_notice GPL-3 common-licenses/GPL-3 licenses/gcc/COPYING3
        ;;
    libiberty.*)
        copy_notice libiberty doc/libiberty-dev/copyright licenses/gcc/COPYING.LIB
        copy_notice LGPL-2.1 common-licenses/LGPL-2.1 licenses/gcc/COPYING.LIB
        ;;
    libz.*) copy_notice zlib doc/zlib1g/copyright licenses/zlib/README licenses/zlib-ng/LICENSE.md ;;
    liblzma.*) copy_notice xz doc/liblzma5/copyright licenses/xz-libs/COPYING ;;
    libbz2.*) copy_notice bzip2 doc/libbz2-1.0/copyright licenses/bzip2-libs/LICENSE ;;
    libzstd.*) copy_notice zstd doc/libzstd1/copyright licenses/libzstd/LICENSE ;;
    *) echo "LICENSE.${1%%.*}" >>"$deps/notices-needed" ;;
    esac
}

# With all that it needs beyond glibc.
stage_library() {
    copy_library "$libraries" "$1" || return
    copy_notices_of "$1"
    for needed in $("${0%/*}/libraries-needed.sh" "$libraries/$1"); do
        stage_library "$needed" || return
    done
}

stage() {
    : >"$deps/notices-needed"
    for name in libunwind.so.8 libcjson.so.1 libdw.so.1 libz.so.1; do
        stage_library "$name" || return
    done
    copy_library "$deps/lib" libiberty.a || return
    copy_notices_of libiberty.a
    for name in cjson/cJSON.h elfutils/libdwfl.h elfutils/libdw.h elfutils/libdwelf.h libelf.h gelf.h dwarf.h \
        libiberty/demangle.h libiberty/libiberty.h libiberty/ansidecl.h; do
        # Fedora keeps libiberty's headers in no folder.
        copy_first "$deps/include/$name" "/usr/include/$name" "/usr/local/include/$name" \
            "/usr/include/${name#libiberty/}" || return
    done
}

# download_debs APT_OPTION...
download_debs() {
    # Debian 13 and Ubuntu 24.04 renamed elfutils' packages.
    for suffix in t64 ""; do
        apt-get -qq "$@" download libunwind8 libcjson1 libcjson-dev "libdw1$suffix" "libelf1$suffix" libdw-dev \
            libelf-dev libiberty-dev zlib1g liblzma5 libbz2-1.0 libzstd1 2>/dev/null && return
    done
}

fetch_with_apt() (
    cd "$unpacked"
    # Private package lists, since the system's may be missing and only root can refresh them.
    mkdir -p lists/partial cache
    set -- -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o APT::Sandbox::User="$(id -un)"
    download_debs || { apt-get -qq "$@" update && download_debs "$@"; } || exit
    for package in ./*.deb; do dpkg-deb -x "$package" .; done
)

# dnf itself needs the compression libraries, so they are there.
fetch_with_dnf() (
    cd "$unpacked"
    dnf -q download --arch "$(uname -m)" libunwind cjson cjson-devel elfutils-libs elfutils-libelf elfutils-devel \
        elfutils-libelf-devel binutils-devel || exit
    for package in ./*.rpm; do rpm2cpio "$package" | cpio -idm --quiet; done
)

mkdir -p "$deps"
stage && exit

echo "Fetching libunwind, cJSON, elfutils and libiberty into $build"
mkdir -p "$unpacked"
trap 'rm -rf "$unpacked"' EXIT
if command -v apt-get >/dev/null; then
    fetch_with_apt || true
elif command -v dnf >/dev/null; then
    fetch_with_dnf || true
fi
stage && exit

cat >&2 <<'END'
cudaguard needs libunwind, cJSON, elfutils and libiberty, and could not download them.
Install them and try again:
  Debian, Ubuntu:   sudo apt-get install libunwind8 libcjson-dev libdw-dev libiberty-dev
  Fedora, RHEL:     sudo dnf install libunwind cjson-devel elfutils-devel binutils-devel   (RHEL: with EPEL)
  Arch:             sudo pacman -S libunwind cjson libelf gcc binutils
END
exit 1
