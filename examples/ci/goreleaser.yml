# Add to .goreleaser.yaml. Users then run: pqsign verify -p release.pub --sums checksums.txt ARCHIVE
checksum:
  name_template: checksums.txt
  algorithm: sha512
signs:
  - artifacts: checksum
    cmd: pqsign
    args: ["sign", "-k", "env:PQSIGN_KEY", "--expect-key", "release.pub", "-o", "${signature}", "${artifact}"]
