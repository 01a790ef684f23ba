# Include this, and set the variables KERNELGATE_REPOSITORY (a git URL) and KERNELGATE_REF. For the
# history, also set KERNELGATE_PUSH_URL, protected and masked: this project's URL with a token that
# can write the repository.
.kernelgate:
  image: debian:12
  variables:
    GIT_DEPTH: "0"
  cache:
    key: kernelgate-$KERNELGATE_REF
    paths: [.kernelgate]
    when: always
  before_script:
    - apt-get update && apt-get install --yes --no-install-recommends ca-certificates cmake g++ git make
    - |
      if [ ! -x .kernelgate/bin/kernelgate ]; then
        git clone "$KERNELGATE_REPOSITORY" /tmp/kernelgate
        git -C /tmp/kernelgate checkout "$KERNELGATE_REF"
        /tmp/kernelgate/dev install .kernelgate
      fi
    - export PATH="$PWD/.kernelgate/bin:$PATH"
    - kernelgate build

kernel-gate:
  extends: .kernelgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - kernelgate gate --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out run.json --junit junit.xml --html report.html
  artifacts:
    when: always
    expose_as: kernelgate
    paths: [report.html, run.json]
    reports:
      junit: junit.xml

pages:
  extends: .kernelgate
  resource_group: kernel-history
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # A kernel that fails belongs in the history too.
    - kernelgate run --out run.json || [ $? -eq 1 ]
    - kernelgate publish run.json --store /tmp/history --branch kernelgate-history --remote "$KERNELGATE_PUSH_URL"
    - kernelgate dashboard --store /tmp/history --out public --commit-url "$CI_PROJECT_URL/-/commit/"
  artifacts:
    paths: [public]
