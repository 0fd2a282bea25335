#!/usr/bin/env bats
load helpers

# The commands that do work, one a line: those of cert, kem and trust stand in their place.
commands() {
  listed() { pqsign "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'; }
  listed | grep -vxE 'cert|kem|trust'
  for parent in cert kem trust; do listed $parent | sed "s/^/$parent /"; done
}
options_in() { grep -oE -- '(^|[ ,`*])--?[A-Za-z][a-z-]*' | sed 's/^[^-]//' | sort -u; }

@test "the README's and the manual's examples work" {
  count=0
  for page in "$REPO"/README.md "$REPO"/man/*.md; do
    directory=$(basename "${page/verify/sign}") # one page's examples check the other's
    mkdir -p "$directory"
    pushd "$directory"
    [[ -d dist ]] || { make_tree && tar -czf app.tgz dist; }
    # shellcheck disable=SC2016 # Markdown's backticks
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" >script
    bash -euo pipefail script
    count=$((count + $(grep -c pqsign script || true)))
    popd
  done
  ((count > 20))
}

@test "the README shows what its commands really print" {
  make_tree
  # shellcheck disable=SC2016 # Markdown's backticks
  sed -n '/^```console$/,/^```$/{/^```/!p}' "$REPO/README.md" >shown
  while read -r line; do echo "\$ $line" && bash -c "$line" 2>&1; done < <(sed -n 's/^\$ //p' shown) >printed
  steady() { sed -E 's/[0-9a-f]{64}/ID/; s/in [0-9.]+ s/in TIME/' "$1"; }
  same "$(steady printed)" "$(steady shown)"
  grep -q "exit status 1" printed
}

@test "each command's options are those that its part of the manual lists" {
  while read -ra command; do
    pages=("$REPO"/man/pqsign{,-cert}.1.md) # cert has a verify of its own
    [[ ${command[0]} == cert ]] || mapfile -t pages < <(find "$REPO/man" -name '*.1.md' ! -name '*-cert.*')
    documented=$(awk -v name="${command[-1]}" '/^#/ { inside = $0 ~ " (" name "|Every command)(,| |$)" } inside && /^- `-/ {
      sub(/`:.*/, ""); print }' "${pages[@]}" | options_in)
    same "$(pqsign "${command[@]}" --help | grep '^  -' | cut -c1-28 | options_in)" "$documented"
  done < <(commands)
  same "$(commands | wc -l)" 26
}

@test "help fits 80 columns and has an example" {
  while read -ra command; do
    exits 0 pqsign "${command[@]}" --help
    printed "Example:"
    same "$(pqsign help "${command[@]}")" "$output"
    same "$(awk 'length > 80' <<<"$output")" ""
  done < <(printf '\ncert\nkem\ntrust\n' && commands)
  exits 0 pqsign --version
  printed "cpu:portable"
}

@test "bash completes commands, options and their values" {
  # shellcheck disable=SC2016 # the inner shell expands them
  offers() { bash -c 'source <(pqsign completions bash); COMP_WORDS=(pqsign "$@"); COMP_CWORD=$#; _pqsign; echo "${COMPREPLY[*]}"' - "$@"; }
  same "$(offers s)" "sign selftest"
  same "$(offers verify --requ)" "--require-key --require"
  same "$(offers keygen --alg falcon-5)" falcon-512
  same "$(offers sign --key "")" ""
  same "$(offers kem "")" "encaps decaps"
  same "$(offers kem encaps --co)" --count
  same "$(offers kem decaps --device cu)" cuda
}

@test "zsh and fish accept their completions" {
  command -v zsh && command -v fish || lacking "zsh and fish"
  pqsign completions zsh | zsh -n
  same "$(fish -c 'pqsign completions fish | source; complete -C "pqsign verify --thresh"' | cut -f1)" --threshold
  same "$(fish -c 'pqsign completions fish | source; complete -C "pqsign kem dec"' | cut -f1)" decaps
}

@test "bench measures what it is asked for, and draws a sweep" {
  exits 0 pqsign bench --device cpu --alg ml-dsa-44 --keys many --seconds 0.01 --batch-size 8 --json
  jq -se 'map(.op) == ["keygen", "sign", "verify"] and all(.ops_per_second > 0 and .batch_size == 8)' <<<"$output"
  pqsign bench --device cpu --op verify --threads 1 --seconds 0.001 --svg chart.svg
  same "$(grep -c 'stroke-width' chart.svg)" 3
  exits 0 pqsign selftest
  printed "cpu:portable  ml-dsa-87   ok"
}

@test "bench names its hardware and its self-check, and its report replaces only a report" {
  bench() { pqsign bench --device cpu --alg ml-dsa-44 --seconds 0.001 --batch-size 8 "$@"; }
  cpu=$(pqsign devices --json | jq -rs 'map(select(.name | startswith("cpu")))[0].model')
  exits 0 bench --op sign --no-self-check --report bench.md
  printed "off         $cpu"
  grep -q '^| ml-dsa-44 | sign | one | off | cpu:' bench.md
  bench --op verify --report bench.md
  bench --op verify --report bench.json
  bench --json --report bench.json >measures
  same "$(jq -c '.measures[]' bench.json)" "$(jq -c . measures)"
  jq -se --arg cpu "$cpu" 'map(.self_check) == [null, true, null] and all(.cpu == $cpu and .model == $cpu)' measures
  same "$(bench --op verify --report - | jq -r .operation)" bench
  exits_harmlessly 2 bench --report a
  exits_harmlessly 2 bench --report k.key --force
  exits_harmlessly 2 bench --json --report -
}

@test "no library is loaded from the working directory" {
  for library in $(ldd "$PQSIGN" | awk '$2 == "=>" { print $1 }'); do echo "not a library" >"$library"; done
  [ -f libc.so.6 ]
  pqsign sign -k k.key a
}
