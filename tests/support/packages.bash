# What the tests of the packages share. Sourcing it moves to a new directory, $work, which goes at the end.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
programs=$repository/tests/fixtures/library
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work" || exit

unpack() { mkdir "$2" && tar -xzf "$1" -C "$2" --strip-components=1; }

# Moves to a new directory that has a release in dist.
new_project() {
  cd "$(mktemp -d -p "$work")" || exit
  cp -r /usr/include/linux/netfilter dist
}

has_documents() {
  ls "$1"/share/{bash-completion/completions/pqsign,zsh/vendor-completions/_pqsign,fish/vendor_completions.d/pqsign.fish} >/dev/null
  MANWIDTH=80 man -M "$1/share/man" pqsign | grep 'EXIT STATUS' >/dev/null
  grep -q 'Victor Zverovich' "$1/share/doc/pqsign/THIRD-PARTY-NOTICES"
}

# The arguments are the command that runs pqsign.
signs_a_release() (
  new_project
  "$@" keygen -q -o key
  "$@" sign -q -k key.key --tree dist --bundle release.json
  "$@" verify -p key.pub --tree dist --bundle release.json
  echo changed >>dist/nfnetlink.h
  "$@" verify -q -p key.pub --tree dist --bundle release.json >/dev/null 2>&1 && exit 1
  (($? == 1))
)

# The argument is a directory of programs.
serves_git() (
  new_project
  cp "$repository"/tests/fixtures/git/* .
  PATH=$1:$PATH sh ./script.sh
)

serves_c_programs() (
  prefix=$1
  diff <(nm -D --defined-only "$prefix/lib/libpqsign.so" | awk '$2 != "A" { print $3 }' | sed 's/@@PQSIGN_[0-9]*$//' | sort) \
    <(grep -oE '\bpqsign_[a-z_]+\(' "$prefix/include/pqsign.h" | tr -d '(' | sort -u)

  new_project
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs pqsign)
  for source in "$programs"*/program.c; do
    cc -std=c99 -pedantic -Wall -Wextra -Werror "$source" "${flags[@]}" -o program
    LD_LIBRARY_PATH=$prefix/lib ./program
  done
  # shellcheck disable=SC2016 # Markdown's backticks
  sed -n '/^```c$/,/^```$/{/^```/!p}' "$repository/man/pqsign.3.md" | cc -Wall -Werror -x c - "${flags[@]}" -o example
  LD_LIBRARY_PATH=$prefix/lib ./example

  new_project
  printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(user C)' 'find_package(pqsign 0.1 REQUIRED)' \
    "add_executable(program $programs/program.c)" 'target_link_libraries(program pqsign::pqsign)' >CMakeLists.txt
  cmake -B build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build build >/dev/null
  build/program
)
