# Add to .gitlab-ci.yml, and copy sign-release.sh to ci/. Set PQSIGN_KEY, a protected and masked variable, to the
# output of `base64 -w0 release.key`, and PQSIGN_DEB to the address where you keep pqsign's package.
# Commit release.pub and trust.json. To have releases stamped, set PQSIGN_TIMESTAMP to an authority's URL.
sign:
  stage: deploy
  image: debian:12
  rules:
    - if: $CI_COMMIT_TAG
  script:
    - apt-get update && apt-get install -y curl
    - curl -fsSL -o /tmp/pqsign.deb "$PQSIGN_DEB" && apt-get install -y /tmp/pqsign.deb
    - ci/sign-release.sh dist "$CI_COMMIT_TAG"
  artifacts:
    paths: [dist]
