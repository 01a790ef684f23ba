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

kernel-gate:
  extends: .kernelgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # With merged results or a merge train, HEAD merges the request into its first parent. Otherwise
    # HEAD is the request's own last commit, and its base is where it left the target branch.
    - base=HEAD^1
    - if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = detached ]; then base=$CI_MERGE_REQUEST_DIFF_BASE_SHA; fi
    - kernelgate gate --against "$base" --out run.json --junit junit.xml --html report.html
  artifacts:
    when: always
    expose_as: kernelgate
    paths: [report.html, run.json]
    reports:
      junit: junit.xml

# A pipeline none of whose jobs has started is cancelled by the next commit. This job starts at once,
# so `pages` waits its turn instead.
kernel-history-hold:
  image: debian:12
  stage: .pre
  interruptible: false
  variables:
    GIT_STRATEGY: none
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - "true"

pages:
  extends: .kernelgate
  resource_group: kernel-history
  interruptible: false
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # A kernel that fails belongs in the history too.
    - kernelgate run --out run.json || [ $? -ne 2 ]
    - kernelgate publish run.json --store /tmp/history --branch kernelgate-history --remote "$KERNELGATE_PUSH_URL"
    - kernelgate dashboard --store /tmp/history --out public --commit-url "$CI_PROJECT_URL/-/commit/"
  artifacts:
    paths: [public]
