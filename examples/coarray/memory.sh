#!/bin/sh
# Usage: examples/coarray/memory.sh [SAMPLES]
# Trains the network of train.f90 on 1, 2, 4 and 8 images, with the data held once and with a copy on each image.
set -eu
build=${FARSPAN_BUILD_DIR:-$(dirname "$0")/../../build}
for images in 1 2 4 8; do
    shared=$("$build/bin/farspan" run -n $images "$build/examples/train" shared "$@")
    copies=$("$build/bin/farspan" run -n $images "$build/examples/train" copies "$@")
    printf '%-50s%s\n' "$shared" "$copies"
done
