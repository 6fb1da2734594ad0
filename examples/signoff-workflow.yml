# Copy this to .github/workflows/signoff.yml in the repository that holds the spec's asl/ folder, and set
# the repository variable TILEPROOF to what pip should install, such as git+https://HOST/tileproof@COMMIT.
name: Sign-off

on:
  pull_request:
    paths: ["asl/**", "signoff-waivers.toml"]

permissions:
  contents: read

jobs:
  signoff:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # HEAD is the pull request merged into its base, so its first parent is the spec without the change.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$TILEPROOF"
        env:
          TILEPROOF: ${{ vars.TILEPROOF }}
      - name: Say what the change does to each op
        run: |
          export TILEPROOF_CACHE="$RUNNER_TEMP/cache"
          waivers=()
          if [ -f signoff-waivers.toml ]; then waivers=(--waivers signoff-waivers.toml); fi
          tileproof signoff HEAD^1 HEAD --repo . "${waivers[@]}" \
            --annotations --markdown "$GITHUB_STEP_SUMMARY" --out signoff/cases \
            --json signoff/record.json --junit signoff/junit.xml --html signoff/report.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: signoff
          path: signoff/
