#!/usr/bin/env bats
# File systems that keep fewer promises than ext4: see $FILE_SYSTEM in tests/support/faults.cpp.
load helpers

@test "a write that fails only as the file is closed is an error, and leaves the older file" {
  seq 3 >log
  pqsign keygen --alg ml-kem-512 -o peer
  while read -ra words; do
    FILE_SYSTEM=fuse exits_harmlessly 2 faulty pqsign "${words[@]}"
    said "Input/output error"
    pqsign "${words[@]}"
    FILE_SYSTEM=fuse exits_harmlessly 2 faulty pqsign "${words[@]}"
  done <<END
sign -k k.key a b
sign -k k.key a -o one
sign -k k.key a --bundle out.json
verify -p k.pub a --report r.json
keygen -o new
END
  for job in "sign -k k.key a --signatures" "sign -k k.key --lines log -o" "kem encaps -p peer.pub -o"; do
    read -ra words <<<"$job"
    FILE_SYSTEM=fuse exits 2 faulty pqsign "${words[@]}" stream
    [ ! -e stream ]
  done
}

@test "keys and signatures are written without hard links, and no key is overwritten" {
  for kind in exfat nfs; do
    FILE_SYSTEM=$kind faulty pqsign keygen -o $kind
    same "$(stat -c %a $kind.key)" 600
    FILE_SYSTEM=$kind exits_harmlessly 2 faulty pqsign keygen -o $kind
    FILE_SYSTEM=$kind faulty pqsign sign -k $kind.key a --report $kind.json
    pqsign verify -p $kind.pub a
    no_temporaries
  done
}

@test "with NFS's locks, what a killed run left is removed, and a live run's file is not" {
  export FILE_SYSTEM=nfs
  seq 2 >log
  mkfifo feed
  exec 7<>feed
  pqsign sign -k k.key --lines feed -o out 3>&- 7>&- &
  echo line >&7
  await temporary_has_lines 1
  kill -9 $!
  wait $! || true
  faulty pqsign sign -k k.key --lines log -o out
  no_temporaries

  pqsign sign -k k.key --lines feed -o out 3>&- 7>&- &
  live=$!
  echo line >&7
  await temporary_has_lines 1
  LD_PRELOAD=$FAULTS pqsign sign -k k.key --lines log -o out 3>&- 7>&- &
  await grep -qE -- "-> FLOCK .* $! " /proc/locks
  exec 7>&-
  wait $live
  wait $!
  pqsign verify -p k.pub --lines log --signatures out
}
