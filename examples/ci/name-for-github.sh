#!/bin/sh
# GitHub renames a release asset whose name has spaces or special characters, and a bundle vouches for names. So this
# gives the files in a directory, before they are signed, names that GitHub keeps.
# Usage: name-for-github.sh DIRECTORY
set -eu
cd "$1"

# DIRECTORY/* would not upload a hidden file, and the bundle would then list one that nobody can download.
for name in .[!.]* ..?*; do
  [ -e "./$name" ] || [ -L "./$name" ] || continue
  echo "$1/$name is hidden, so it would be signed but not uploaded: remove it, or rename it" >&2 && exit 1
done

for name in *; do
  [ -f "./$name" ] || { echo "$1/$name is not a file, and a release has no directories" >&2 && exit 1; }
  kept=$(printf %s "$name" | LC_ALL=C tr -cs 'A-Za-z0-9_+-' . | sed 's/^\.//; s/\.$//')
  [ "$kept" != "$name" ] || continue
  [ ! -e "./$kept" ] || { echo "$1/$name would take the name of $1/$kept" >&2 && exit 1; }
  mv "./$name" "./$kept"
done
