#!/usr/bin/env bash
# Tries each way of installing Headroom in a fresh Debian root, as an ordinary user.
# Usage: check_install.sh FOLDER [deb] [tarball] [sites] [clone] [minimal] [aarch64]
# It needs root and debootstrap. FOLDER keeps the roots, so that a second run is quicker.
# SUITE names the Debian release (default: this system's).
set -euo pipefail

checkout=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
mkdir -p "$1"
folder=$(readlink -f "$1")
suite=${SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}

# Sets $root to a copy of a minimal system, with a user called "user".
root_make() {
    local base=$folder/$suite
    [[ -e $base/etc/debian_version && ! -e $base/debootstrap ]] ||
        debootstrap --variant=minbase "$suite" "$base"
    root=$folder/$suite-$1
    rm -rf --one-file-system "$root"
    cp -a "$base" "$root"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/quick"
    inside root 'useradd -m user && apt-get update -qq'
}

# inside USER SCRIPT. The mounts are private, and go when the script ends.
inside() {
    unshare --mount bash -ec '
        for path in proc sys dev; do mount --rbind /$path "$0/$path"; done
        mount -t tmpfs shared "$0/dev/shm"
        exec chroot --userspec="$1:$1" "$0" env -i HOME="/home/$1" LANG=C.UTF-8 \
            PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "cd /tmp; $2"
    ' "$root" "$@"
}

apt_install() {
    inside root "apt-get install -y -qq --no-install-recommends $* >/dev/null"
}

heat_build() {
    gcc -O3 -g "$checkout/examples/heat.c" -o "$root/tmp/heat" -lm
}

# The main job must count FLOPs, and each optional part must name what it lacks.
main_job_try() {
    heat_build
    inside user "PATH=$1:\$PATH"'
        headroom run -o heat.headroom -- ./heat
        headroom report --json heat.headroom | grep -o "\"flops\":[1-9][0-9.e+]*" | sed -n 1p
        test -s heat.headroom/report.html
        headroom bench dot --size 1000 --seconds 0.01
        lacks() { ! headroom "${@:2}" 2>said && cat said && grep -q "install.*$1" said; }
        lacks openmpi bench mpi
        lacks opencl bench stream --on gpu --size 1000'
}

check_deb() {
    root_make deb
    cp "$checkout"/build/headroom_*.deb "$root/tmp/headroom.deb"
    apt_install ./headroom.deb
    main_job_try /usr/bin
    inside root 'apt-get purge -y -qq headroom && test ! -e /usr/lib/headroom'
}

check_tarball() {
    root_make tarball
    cp "$checkout"/build/headroom-*.tar.gz "$root/tmp/headroom.tar.gz"
    inside user 'tar -xf headroom.tar.gz && mv headroom-*-linux-* ~/"my tools"'
    main_job_try "'/home/user/my tools/bin'"
}

check_sites() {
    "$checkout/tools/check_sites.sh" "$folder/sites" "$checkout"/build/headroom-*.tar.gz
}

clone_make() {
    git clone -q --bare "$checkout" "$root/tmp/headroom.git"
    inside root 'chown -R user: headroom.git'
    inside user 'git clone -q file:///tmp/headroom.git ~/checkout'
}

clone_install_try() {
    inside user 'cmake --build ~/checkout/build >/dev/null
        cmake --install ~/checkout/build --prefix ~/first >/dev/null
        mv ~/first ~/second && rm -rf ~/checkout headroom.git
        ~/second/bin/headroom run -o true.headroom -- true'
}

check_clone() {
    root_make clone
    apt_install git sudo
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
    clone_make
    inside user '~/checkout/dev demo'
    clone_install_try
    inside user 'test -s ~/second/share/man/man1/headroom-run.1'
}

# A user with no sudo, on a system that has nothing optional.
check_minimal() {
    root_make minimal
    apt_install git "$("$checkout/dev" packages required)"
    clone_make
    inside user '~/checkout/dev build'
    clone_install_try
    main_job_try /home/user/second/bin
}

check_aarch64() {
    root=$folder/$suite-aarch64
    [[ -e $root/ready ]] || cross_root_make
    heat_build
    rm -rf "$root/tmp/heat.headroom"
    "$checkout/build/headroom" run -o "$root/tmp/heat.headroom" -- "$root/tmp/heat"
    "$checkout/build/headroom" report "$root/tmp/heat.headroom" >"$root/tmp/here"
    # A user namespace has a table of interpreters of its own, from Linux 6.7.
    unshare --map-root-user --mount bash -ec '
        for path in proc sys dev; do mount --rbind /$path "$0/$path"; done
        mount --bind "$1" "$0/mnt"
        mount -t binfmt_misc table "$0/proc/sys/fs/binfmt_misc"
        sed "s/F$//" "$0/usr/lib/binfmt.d/qemu-aarch64.conf" >"$0/proc/sys/fs/binfmt_misc/register"
        exec chroot "$0" env -i LANG=C.UTF-8 PATH=/usr/bin bash -ec "$2"
    ' "$root" "$checkout" '
        cmake -S /mnt -B /build -G Ninja -DBUILD_TESTING=ON -DCMAKE_SYSTEM_NAME=Linux \
            -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
            -DPKG_CONFIG_EXECUTABLE=aarch64-linux-gnu-pkg-config -DCMAKE_CROSSCOMPILING_EMULATOR=env
        cmake --build /build
        /build/headroom report /tmp/heat.headroom | tee /tmp/there
        diff <(grep -v "Full report" /tmp/here) <(grep -v "Full report" /tmp/there)
        export PATH=/opt:$PATH
        # That test counts page faults, of which QEMU makes its own.
        ctest --test-dir /build --output-on-failure -E test_machine_measure'
}

# The compilers, Python and MPICH's launcher run natively, and all that they make under QEMU.
cross_root_make() {
    root_make aarch64
    inside root 'dpkg --add-architecture arm64 && apt-get update -qq'
    apt_install {g++,gfortran}-aarch64-linux-gnu clang cmake ninja-build python3 qemu-user-static mpich \
        opencl-c-headers {pkgconf,libgomp1,libstdc++6,libmpich12,libopenmpi3,openmpi-bin}:arm64 \
        lib{c6,zydis,zycore,dw,elf,hwloc,jansson,iberty,cmocka,otf2-trace,ucx}-dev:arm64 libomp5:arm64
    # These would bring a compiler that replaces the cross compiler's.
    inside root 'apt-get download libmpich-dev:arm64 libopenmpi-dev:arm64 \
            $(apt-cache depends libomp-dev:arm64 | sed -n "s/.*Depends: //p")
        for deb in *.deb; do dpkg-deb --fsys-tarfile $deb | tar -C / -x --keep-directory-symlink; done
        apt-get download dash:arm64 && dpkg-deb -x dash*.deb dash && cp "$(find dash -type f -name dash -executable)" /opt/sh'
    compilers_name
    touch "$root/ready"
}

# Gives the cross compilers the names that the tests call.
compilers_name() {
    local prefix=aarch64-linux-gnu- name
    local -A commands=(
        [gcc]="${prefix}gcc \"\$@\""
        [g++]="${prefix}g++ \"\$@\""
        [gfortran]="${prefix}gfortran \"\$@\""
        [mpif90.mpich]="mpicc.mpich \"\$@\" -fallow-argument-mismatch -lmpichfort -lgfortran"
        [mpif90.openmpi]="gfortran \"\$@\" -I/usr/lib/aarch64-linux-gnu/fortran/gfortran-mod-15/openmpi \
            \$(${prefix}pkg-config --cflags --libs ompi-fort)"
        [clang]='/usr/bin/clang --target=aarch64-linux-gnu -L/opt "$@"'
        [mpicc.mpich]="gcc \"\$@\" \$(${prefix}pkg-config --cflags --libs mpich)"
        [mpicc.openmpi]="gcc \"\$@\" \$(${prefix}pkg-config --cflags --libs ompi-c)"
    )
    for name in "${!commands[@]}"; do
        printf '#!/bin/sh\nexec %s\n' "${commands[$name]}" >"$root/opt/$name"
        chmod +x "$root/opt/$name"
    done
    ln -sf /usr/lib/aarch64-linux-gnu/libomp.so.5 "$root/opt/libomp.so"
}

checks=("${@:2}")
((${#checks[@]})) || checks=(deb tarball sites clone minimal aarch64)
for check in "${checks[@]}"; do
    echo "== $check, on $suite"
    "check_$check"
    echo "== $check passes"
done
