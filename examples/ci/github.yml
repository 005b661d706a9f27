# Save as .github/workflows/rowcert.yml. The runners have a GPU of one model and rowcert installed.
name: rowcert
on: [push, workflow_dispatch]
permissions:
  contents: read

jobs:
  # Built once: shards join only if they judged the very same plugin.
  build:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v5
      - run: make kernels.so
      - uses: actions/upload-artifact@v6
        with: {name: plugin, path: kernels.so}

  judge:
    needs: build
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v7
        with: {name: plugin}
      # A shard's own verdict (status 1 or 3) is left to the job that joins them.
      - run: |
          rm -rf shard
          rowcert run --plugin ./kernels.so --shard ${{ matrix.shard }}/4 --out shard || [ -f shard/report.json ]
      - uses: actions/upload-artifact@v6
        with: {name: "shard-${{ matrix.shard }}", path: shard/report.json}

  report:
    needs: judge
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with: {pattern: "shard-*", path: shards}
      - run: rowcert report shards/* --waivers waivers.json --out report
      - if: ${{ !cancelled() }}
        run: cat report/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with: {name: report, path: report}
