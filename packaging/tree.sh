# What deb.sh and tarball.sh share. It needs $build, and sets $version and an empty $stage.
shopt -s nullglob
umask 022

version=$("$build/headroom" --version | cut -d ' ' -f 2)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

tree_install() {
    cmake --install "$build" --prefix "$1" --strip >/dev/null
    # libheadroom-decoder.so is a copy of Zydis.
    [[ ! -e $1/lib/headroom/libheadroom-decoder.so ]] ||
        cp -L /usr/share/doc/libzydis-dev/copyright "$1/share/doc/headroom/zydis.copyright"
}
