# Packages from conda-forge, through micromamba.
conda_target=$(uname -m)-conda-linux-gnu
conda_platform=linux-$(uname -m | sed s/x86_//)

command -v micromamba >/dev/null || {
    echo "${0##*/}: this needs micromamba on PATH; see https://mamba.readthedocs.io" >&2
    exit 1
}

# environment_make PREFIX PACKAGE_OR_OPTION…, unless it exists. $pinned may constrain other packages.
environment_make() {
    [[ $(cat "$1/asked" 2>/dev/null) != "${*:2}" ]] || return 0
    rm -rf "$1"
    mkdir -p "$1/conda-meta"
    echo "${pinned:-}" >"$1/conda-meta/pinned"
    micromamba install --quiet --yes --override-channels -c conda-forge -p "$@" >&2 &&
        echo "${*:2}" >"$1/asked"
}
