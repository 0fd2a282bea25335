# Copy to .github/workflows/release.yml, and the scripts here to ci/. Set the secret PQSIGN_KEY to the text of
# release.key, and the variable PQSIGN_DEB to the address where you keep pqsign's package.
# Commit release.pub and trust.json. To have releases stamped, set the variable PQSIGN_TIMESTAMP to an authority's URL.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: make dist
      - run: curl -fsSL -o /tmp/pqsign.deb "$PQSIGN_DEB" && sudo apt-get install -y /tmp/pqsign.deb
        env:
          PQSIGN_DEB: ${{ vars.PQSIGN_DEB }}
      - run: rm -f dist/.gitignore # which `uv build` leaves
      - run: ci/name-for-github.sh dist
      - run: ci/sign-release.sh dist "$GITHUB_REF_NAME"
        env:
          PQSIGN_KEY: ${{ secrets.PQSIGN_KEY }}
          PQSIGN_TIMESTAMP: ${{ vars.PQSIGN_TIMESTAMP }}
      - run: gh release create "$GITHUB_REF_NAME" dist/*
        env:
          GH_TOKEN: ${{ github.token }}
