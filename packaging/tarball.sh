#!/usr/bin/env bash
# Makes the tarball, with its libraries inside, from the folder of portable_build.sh.
# Usage: tarball.sh FOLDER OUTPUT_FOLDER
set -euo pipefail

folder=$(readlink -f "$1")
build=$folder/build
. "$(dirname "${BASH_SOURCE[0]}")/tree.sh"

name=headroom-$version-linux-$(uname -m)
root=$stage/$name
bundled=$root/lib/headroom/bundled
licences=$root/share/doc/headroom/bundled
c_library='^(ld-linux.*|lib(c|m|dl|rt|pthread|util)\.so\.[0-9]+)$'

conda_licence_copy() {
    local environment=${1%/lib/*} record package
    record=$(grep -lF "\"${1#"$environment"/}\"" "$environment"/conda-meta/*.json)
    package=$(jq -r .name "$record")
    jq -r '"\(.name) \(.version), from conda-forge: \(.license)"' "$record" >>"$licences/sources"
    mkdir -p "$licences/$package"
    find "$(jq -r .extracted_package_dir "$record")" -path '*/licenses/*' -type f \
        -exec cp {} "$licences/$package" \;
}

debian_licence_copy() {
    local package
    package=$(dpkg-query -S "$1" | cut -d : -f 1)
    dpkg-query -W -f '${source:Package} ${source:Version}, from Debian\n' \
        "$package:$(dpkg --print-architecture)" >>"$licences/sources"
    mkdir -p "$licences/$package"
    cp -L "/usr/share/doc/$package/copyright" "$licences/$package"
}

# Copies a library and all that it needs. The C library and MPI are the site's own.
library_bundle() {
    [[ ! $1 =~ $c_library && $1 != libheadroom* && $1 != libmpi.* && ! -e $bundled/$1 ]] || return 0
    local file
    file=$(readlink -e "$folder"/{system,core,optional}/lib/"$1" || true)
    [[ $file ]] || { echo "tarball.sh: $1 is nowhere under $folder" >&2 && exit 1; }
    install -m 755 "$file" "$bundled/$1"
    strip --strip-unneeded "$bundled/$1"
    search_path_set '$ORIGIN' "$bundled/$1"
    if [[ $file == "$folder"/* ]]; then conda_licence_copy "$file"; else debian_licence_copy "$file"; fi
    needs_bundle "$bundled/$1"
}

needs_bundle() {
    local library
    for library in $(patchelf --print-needed "$1"); do
        library_bundle "$library"
    done
}

# DT_RPATH comes before the LD_LIBRARY_PATH that a site's modules set.
search_path_set() {
    patchelf --force-rpath --set-rpath "$@"
}

# Debian's OTF2 needs its own glibc, and only `report --otf2` loads it.
old_glibc_check() {
    local file newest
    for file in "$root/bin/headroom" "$root"/lib/headroom/*headroom* "$bundled"/*; do
        newest=$(objdump -p "$file" | sed -n '/^Version References/,$s/.* GLIBC_2\.\([0-9]*\).*/\1/p' |
            sort -n | tail -n 1)
        ((${newest:-0} <= 28)) || [[ $file == */libopen-trace-format2.* ]] ||
            { echo "tarball.sh: ${file##*/} needs glibc 2.$newest" >&2 && exit 1; }
    done
}

tree_install "$root"
mkdir -p "$bundled" "$licences"
needs_bundle "$root/bin/headroom"
search_path_set '$ORIGIN/../lib/headroom/bundled' "$root/bin/headroom"
library_bundle "$(patchelf --print-soname "$folder/optional/lib/libpapi.so")"
for file in "$root"/lib/headroom/*headroom*; do
    case ${file##*/} in
    libheadroom-decoder.so) ;;
    # What is loaded into the program needs nothing but its neighbours.
    libheadroom-runtime.so | libheadroom-events.so | libheadroom-mpi*.so | libheadroom-openmp.so)
        patchelf --set-rpath '$ORIGIN' "$file" ;;
    # These time the OpenMP that programs there use.
    headroom-probe-gnu | headroom-probe-llvm) patchelf --set-rpath '$ORIGIN/..' "$file" ;;
    # LD_LIBRARY_PATH chooses the MPI. Otherwise it is the prefix's, as in a conda environment.
    *-openmpi | *-openmpi.so | *-mpich | *-mpich.so)
        needs_bundle "$file"
        patchelf --set-rpath '$ORIGIN/bundled:$ORIGIN/..' "$file" ;;
    *)
        needs_bundle "$file"
        search_path_set '$ORIGIN/bundled' "$file" ;;
    esac
done
sort -u -o "$licences/sources" "$licences/sources"
old_glibc_check
tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$2/$name.tar.gz" "$name"
echo "$2/$name.tar.gz"
