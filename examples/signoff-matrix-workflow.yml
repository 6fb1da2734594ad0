# signoff-workflow.yml, spread over four machines. Set it up in the same way, and require the `merge` job.
name: Sign-off

on: pull_request

permissions:
  contents: read

env:
  # What pip should install. It is written here because a pull request from a fork is given no variables.
  TILEPROOF: git+https://HOST/tileproof@COMMIT

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$TILEPROOF"
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/tileproof
          key: tileproof-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tileproof-${{ matrix.shard }}-
      # Only bad input fails a shard. The verdict is left to `merge`.
      - name: Decide this shard's instructions
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          export TILEPROOF_CACHE="$RUNNER_TEMP/tileproof"
          waivers=()
          if [ -f signoff-waivers.toml ]; then waivers=(--waivers signoff-waivers.toml); fi
          tileproof signoff HEAD^1...HEAD --build "${waivers[@]}" --shard "$SHARD/$SHARDS" \
            --out signoff/cases --json "signoff/shard-$SHARD.json" || [ $? -ne 2 ]
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/tileproof
          key: tileproof-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: signoff/
          overwrite: true

  # It must run after a shard has failed too, because GitHub counts a skipped job as passed.
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$TILEPROOF"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: signoff
          merge-multiple: true
      - name: Say what the change does to each instruction
        run: |
          tileproof merge signoff/shard-*.json --annotations --markdown "$GITHUB_STEP_SUMMARY" \
            --json signoff/record.json --junit signoff/junit.xml --html signoff/report.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: signoff
          path: signoff/
          overwrite: true
