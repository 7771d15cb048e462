#!/usr/bin/env bats
# Installed in each way, the program works with its sources gone. Compiling takes most of the time,
# so every way takes over the build that is being tested. With COMPILE_TARBALL=1, which .ci/run sets,
# the tarball is compiled afresh at -O0, and the other ways take over that build.

load helpers
load once

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/../..")

# FOLDER TARGET...
make_in() {
    make --silent --jobs="$(nproc)" -C "$1" CFLAGS=-O0 LDFLAGS= BUILD=build "${@:2}"
}

# FOLDER: gives the sources there the build that is being tested, dated so that make keeps it.
take_over_build() {
    mkdir "$1/build"
    cp -r "${STEPCOUNT%/*}"/{stepcount,capstone-prefix,*.inc,driver,mi,reports} "$1/build"
    find "$1/build" -name '*.d' -delete
    find "$1/build" -exec touch -r "$1" {} +
}

# Installs with a git that fails, and with a umask that must not reach what is installed.
setup_file() {
    cd "$BIN" || return
    make --silent -C "$CHECKOUT" dist BUILD="$BIN" >/dev/null
    tar -xzf stepcount-*.tar.gz
    mv stepcount-*/ sources
    [ "${COMPILE_TARBALL-}" ] || take_over_build sources
    mkdir tools
    ln -s /bin/false tools/git
    (
        umask 077
        PATH=$BIN/tools:$PATH
        make_in sources install PREFIX="$BIN/from tarball"
        if command -v dpkg-shlibdeps; then
            make_in sources deb
            mv sources/build/*.deb .
        fi
    )
    mv sources/build objects
    rm -r sources
}

in_git() {
    [ -e "$CHECKOUT/.git" ] || skip "these sources are not in git"
}

# PREFIX [SOURCES]
works_from() {
    local manual=$1/share/doc/stepcount sources=${2:-$CHECKOUT}
    diff -r --exclude='*~' "$sources/docs" "$manual/docs"
    diff -r --exclude='*~' "$sources/examples" "$manual/examples"
    cmp "$sources/LICENSE" "$manual/LICENSE"
    [ -x "$manual/examples/cortex_m4/run.sh" ]
    cmp "$sources/packaging/completion.bash" "$1/share/bash-completion/completions/stepcount"
    zcat -f "$1"/share/man/man1/stepcount.1* >page
    has page '^\.TH STEPCOUNT 1 '
    [ -z "$(find "$1" ! -perm -o=r -o ! -type l -perm /go=w)" ]
    [ -z "${2-}" ] || rm -rf "$2"

    gcc -O2 -g -o fir "$manual/examples/fir.c"
    STEPCOUNT=$1/bin/stepcount
    # shellcheck disable=SC2034 # trace runs it
    TRACER[0]=$STEPCOUNT
    trace --func fir --model asic-45nm --plot charts ./fir 8
    expect '.operations[] | select(.op == "mul" and .type == "f32").count' '8 * 64'
    has err 'asic-45nm'
    has charts/operations.svg '<svg'
    [ -s charts/operations.png ]
    exits 0 "$STEPCOUNT" models cortex-m4
    cmp out "$CHECKOUT/reports/models/cortex-m4.model"
}

@test "with no compiler yet, make still knows the host, and asks for make deps" {
    exits 2 make_in "$CHECKOUT" check-libraries CC=absent-compiler
    has err "run 'make deps'"
}

@test "from the tarball" {
    works_from "$BIN/from tarball"
}

@test "the tarball has all that git has, under one folder" {
    in_git
    tar -tzf "$BIN"/stepcount-*.tar.gz >listed
    lacks listed '/(\.git|build)/'
    [ "$(cut -d/ -f1 listed | sort -u)" = "$("$STEPCOUNT" --version | sed -n '1s/ /-/p')" ]
    comm -23 <(git -C "$CHECKOUT" ls-files | sort) <(cut -d/ -f2- listed | sort) >missing
    holds missing
}

@test "from the Debian package" {
    needs_tool dpkg-shlibdeps
    dpkg-deb --raw-extract "$BIN"/*.deb root
    works_from "$PWD/root/usr"
    has page '^\.I /usr/share/doc/stepcount/$'
    (cd root && md5sum --check --quiet DEBIAN/md5sums)
    dpkg-deb --contents "$BIN"/*.deb | awk '$2 != "root/root"' >foreign
    holds foreign
}

@test "the package depends on GDB and on the package of each library" {
    local library
    needs_tool dpkg-shlibdeps
    dpkg-deb --field "$BIN"/*.deb >control
    has control '^Depends: .*gdb .*\| gdb-minimal' '^Recommends: .*gnuplot' \
        '^Suggests: .*gdb-multiarch, llvm, qemu-user'
    objdump -p "$BIN/objects/stepcount" | awk '$1 == "NEEDED" { print $2 }' >needed
    has needed libglib
    sed -n 's/^Depends: //p' control | tr , '\n' | awk '/^ ?lib/ { print $1 }' |
        xargs -I{} dpkg-query --listfiles "{}:$(dpkg --print-architecture)" >provided
    while read -r library; do
        has provided "/${library//+/\\+}$"
    done <needed
}

@test "from a clone; and uninstalling leaves no file" {
    in_git
    git clone --quiet "$CHECKOUT" clone
    install -D "$BIN/objects/stepcount" clone/build/stepcount
    make_in clone --assume-old=all install DESTDIR="$PWD/staged" PREFIX=/opt/tools
    cp -a staged removed
    make_in clone uninstall DESTDIR="$PWD/removed" PREFIX=/opt/tools
    [ -z "$(find removed ! -type d)" ]
    works_from "$PWD/staged/opt/tools" clone
}
