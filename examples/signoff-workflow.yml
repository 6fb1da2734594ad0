# Copy this to .github/workflows/signoff.yml in the repository that holds the spec's asl/ folder, and set
# TILEPROOF, below.
name: Sign-off

# No filter: spec/catalog/, scripts/ and linked folders are behaviour too, and other changes pass in seconds.
# Keep `pull_request`. With `pull_request_target`, --build would run a stranger's scripts with your secrets.
on: pull_request

permissions:
  contents: read

env:
  # What pip should install. It is written here because a pull request from a fork is given no variables.
  TILEPROOF: git+https://HOST/tileproof@COMMIT

jobs:
  signoff:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # HEAD is the pull request merged into its base, so its first parent is the spec without the change.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$TILEPROOF"
      # Verdicts and builds. A key is never written twice, so each run has its own and starts from the latest.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/tileproof
          key: tileproof-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tileproof-
      - name: Say what the change does to each instruction
        run: |
          export TILEPROOF_CACHE="$RUNNER_TEMP/tileproof"
          waivers=()
          if [ -f signoff-waivers.toml ]; then waivers=(--waivers signoff-waivers.toml); fi
          tileproof signoff HEAD^1...HEAD --build "${waivers[@]}" \
            --annotations --markdown "$GITHUB_STEP_SUMMARY" --out signoff/cases \
            --json signoff/record.json --junit signoff/junit.xml --html signoff/report.html
      # Also after a failure, which is when the next push needs it.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/tileproof
          key: tileproof-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: signoff
          path: signoff/
