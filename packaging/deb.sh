#!/usr/bin/env bash
# Makes a .deb of a finished build.  Usage: deb.sh BUILD_FOLDER
set -euo pipefail

build=$(readlink -f "$1")
. "$(dirname "${BASH_SOURCE[0]}")/tree.sh"

# What every command may need. All else in lib/headroom is optional.
core=(bin/headroom lib/headroom/{headroom-bench,libheadroom-{runtime,events,mpi,openmp}.so})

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

deb_make
