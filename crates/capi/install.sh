#!/bin/sh
# Lays out the C library under the names of AMD's, with its headers and package files.
set -eu

usage() {
    echo "usage: $0 PREFIX [FOLDER]"
    echo "Builds the C library, or takes it from the FOLDER that Cargo built it in, and installs it."
}

case "$#:${1-}" in
1:-h | 1:--help) usage && exit 0 ;;
[12]:[!-]*) ;;
*) usage >&2 && exit 2 ;;
esac

here=$(dirname "$0")
prefix=$1
name=rocprof-trace-decoder

if [ $# -eq 2 ]; then
    built=$2
else
    target=${CARGO_TARGET_DIR:-$here/../../target}
    cargo build --release --locked --manifest-path "$here/Cargo.toml" --target-dir "$target"
    built=$target/release
fi

# The files gather beside their places first, so that a failure leaves none half written.
mkdir -p "$prefix"
stage=$(mktemp -d "$prefix/.wavesight-XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' HUP INT TERM

install -D -m 755 "$built/librocprof_trace_decoder.so" "$stage/lib/lib$name.so.0.2.2"
ln -s "lib$name.so.0.2.2" "$stage/lib/lib$name.so.0.2"
ln -s "lib$name.so.0.2" "$stage/lib/lib$name.so"
install -m 644 "$built/librocprof_trace_decoder.a" "$stage/lib/lib$name.a"
install -D -m 644 -t "$stage/include/rocprof_trace_decoder" "$here"/include/rocprof_trace_decoder/*.h
install -D -m 644 -t "$stage/include/rocprof_trace_decoder/cxx" "$here"/include/rocprof_trace_decoder/cxx/*.hpp
install -D -m 644 -t "$stage/lib/pkgconfig" "$here"/pkg/*.pc
install -D -m 644 -t "$stage/lib/cmake/$name" "$here"/pkg/*.cmake

(cd "$stage" && find . ! -type d | LC_ALL=C sort -r) | while read -r file; do
    file=${file#./}
    mkdir -p "$prefix/${file%/*}"
    mv -fT "$stage/$file" "$prefix/$file"
    echo "$prefix/$file"
done
