#!/bin/sh
# Builds ./simulation and its 80 libraries in the current folder, from the sources beside this file.
set -eu
sources=$(dirname "$0")
link="gcc -L. -Wl,--no-as-needed,-rpath,$PWD"
gcc -O2 -g -fPIC -c "$sources/ps_library.c" -o library.o
libraries=
for number in $(seq 40); do
	$link -shared library.o -Wl,-soname,"libinner$number.so" -o "libinner$number.so"
	$link -shared library.o -l"inner$number" -o "libouter$number.so"
	libraries="$libraries -louter$number"
done
# shellcheck disable=SC2086
$link -O2 -g "$sources/ps_simulation.c" $libraries -o simulation
