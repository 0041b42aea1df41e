#!/usr/bin/env bash
# Put OpenCV's sample clips and a photo into the given folder, from the opencv-doc package, and for
# the tests some fonts. Needs no root.
set -euo pipefail
mkdir -p "$1"
footage=$(realpath "$1")

command -v apt-get >/dev/null || {
  echo "The sample clips come from Debian's or Ubuntu's opencv-doc package, and there is no apt" \
    "here. Put its cup.mp4, box.mp4, vtest.avi and smarties.png into $footage," \
    "or run: make demo SOURCE=..." >&2
  exit 1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache
# Package lists of our own, since a fresh machine has none and only root may renew the system's.
apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
  -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update || echo "Some package lists could not be read; trying with the others." >&2
"${apt[@]}" download opencv-doc fonts-noto-core fonts-droid-fallback
for package in *.deb; do dpkg -x "$package" .; done
cp -r usr/share/fonts "$footage"

docs=usr/share/doc/opencv-doc
gunzip $docs/opencv4/html/{cup,box}.mp4.gz
mv $docs/opencv4/html/{cup,box}.mp4 $docs/examples/data/{vtest.avi,smarties.png} "$footage"
