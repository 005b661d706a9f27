# Save as .gitlab-ci.yml. The runners have a GPU of one model and rowcert installed.
stages: [build, judge, report]
default:
  tags: [gpu]

# Built once: shards join only if they judged the very same plugin.
build:
  stage: build
  script:
    - make kernels.so
  artifacts:
    paths: [kernels.so]

judge:
  stage: judge
  parallel: 4
  script:
    - rowcert run --plugin ./kernels.so --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  # A shard's own verdict is left to the job that joins them.
  allow_failure:
    exit_codes: [1, 3]
  artifacts:
    when: always
    paths: [shards]

report:
  stage: report
  when: always
  script:
    - rowcert report shards/* --waivers waivers.json --out report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
