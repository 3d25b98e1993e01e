#!/usr/bin/env bash
# Makes a .deb and a relocatable tarball of a finished build.  Usage: package.sh BUILD_FOLDER
set -euo pipefail
shopt -s nullglob
umask 022

build=$(readlink -f "$1")
version=$("$build/headroom" --version | cut -d ' ' -f 2)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# What every command may need. All else in lib/headroom is optional.
core=(bin/headroom lib/headroom/{headroom-bench,libheadroom-{runtime,events,mpi,openmp}.so})

tree_install() {
    cmake --install "$build" --prefix "$1" --strip >/dev/null
    # libheadroom-decoder.so is a copy of Zydis.
    [[ ! -e $1/lib/headroom/libheadroom-decoder.so ]] ||
        cp -L /usr/share/doc/libzydis-dev/copyright "$1/share/doc/headroom/zydis.copyright"
}

# The packages that these files link to, in the form of a control field.
packages_linked() {
    (($#)) || return 0
    mkdir -p "$stage/debian" && : >"$stage/debian/control"
    (cd "$stage" && dpkg-shlibdeps --warnings=0 --ignore-missing-info -O "$@" \
        2> >(grep -v libheadroom-events >&2)) |
        sed 's/^shlibs:Depends=//'
}

# Prints a control field with those of the packages that no earlier field has named.
field() {
    local name=$1 package list=
    while read -r package; do
        [[ -z $package || $named == *" ${package%% *} "* ]] && continue
        named+="${package%% *} " list+=", $package"
    done < <(printf '%s\n' "${@:2}" | tr , '\n')
    [[ -z $list ]] || echo "$name: ${list#, }"
}

relations() {
    local usr=$1 file optional=() mpi=() launchers=() named=' ' required wanted papi
    for file in "$usr"/lib/headroom/*; do
        case $file in
        *-openmpi | *-openmpi.so) mpi+=("$file") launchers+=(openmpi-bin) ;;
        *-mpich | *-mpich.so) mpi+=("$file") launchers+=(mpich) ;;
        *) optional+=("$file") ;;
        esac
    done
    required=$(packages_linked "${core[@]/#/$usr/}")
    wanted=$(packages_linked "${optional[@]}")
    papi=$(dpkg-query -W -f '${Depends}' libpapi-dev 2>/dev/null | grep -o 'libpapi[^ ,]*' || true)
    field Depends "$required"
    field Recommends "$wanted" "$papi"
    field Suggests "${launchers[@]}" "$(packages_linked "${mpi[@]}")" ocl-icd-libopencl1 opencl-icd
}

deb_make() {
    local root=$stage/deb architecture related
    architecture=$(dpkg --print-architecture)
    tree_install "$root/usr"
    mv "$root"/usr/share/doc/headroom/{LICENSE,copyright}
    mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
    gzip -9n "$root"/usr/share/man/man1/*
    mkdir "$root/DEBIAN"
    related=$(relations "$root/usr")
    (cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    cat >"$root/DEBIAN/control" <<END
Package: headroom
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Headroom} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
$related
Section: devel
Priority: optional
Description: tells how close a scientific program runs to the hardware
 Headroom counts the FLOPs and bytes of every loop of an unmodified program,
 with no hardware counters, root or recompiling, and says what to fix first.
 It also analyses MPI and OpenMP, and measures and benchmarks the machine.
END
    dpkg-deb --root-owner-group --build "$root" "$build/headroom_${version}_$architecture.deb" >&2
    echo "$build/headroom_${version}_$architecture.deb"
}

# Copies the libraries that these files load, all but the C library's, with their licences.
libraries_bundle() {
    local root=$1 library package licences=$1/share/doc/headroom/bundled
    mkdir -p "$root/lib/headroom/bundled" "$licences"
    for library in $(ldd "${@:2}" | awk '$2 == "=>" && $1 !~ /^libheadroom/ { print $3 }' | sort -u); do
        package=$(dpkg-query -S "*/$(readlink -f "$library" | sed 's,.*/\(.*/\),\1,')" | cut -d : -f 1)
        [[ $package != libc6 ]] || continue
        cp -L "$library" "$root/lib/headroom/bundled/"
        patchelf --set-rpath '$ORIGIN' "$root/lib/headroom/bundled/${library##*/}"
        cp -L "/usr/share/doc/$package/copyright" "$licences/$package.copyright"
        dpkg-query -W -f '${Package}: ${source:Package} ${source:Version}\n' \
            "$package:$(dpkg --print-architecture)" >>"$licences/sources"
    done
}

# MPI is the site's own, and the probes of OpenMP time the runtime that programs there use.
tarball_make() {
    local name=headroom-$version-linux-$(uname -m) file own=()
    local root=$stage/$name
    tree_install "$root"
    for file in "$root"/lib/headroom/*; do
        [[ $file =~ (-openmpi|-mpich|-gnu|-llvm)(.so)?$ ]] || own+=("$file")
    done
    libraries_bundle "$root" "$root/bin/headroom" "${own[@]}"
    patchelf --set-rpath '$ORIGIN/../lib/headroom/bundled' "$root/bin/headroom"
    for file in "${own[@]}" "$root"/lib/headroom/headroom-bench-*; do
        patchelf --add-rpath '$ORIGIN/bundled' "$file"
    done
    tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$build/$name.tar.gz" "$name"
    echo "$build/$name.tar.gz"
}

deb_make
tarball_make
