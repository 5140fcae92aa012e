name: Nightly

# Never add a pull request trigger: a fork's code would run on the self-hosted machine.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Run nothing, and make the last night the baseline
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  night:
    # A branch's results must not become the baseline.
    if: vars.GPU_RUNNER == 'true' && github.ref == 'refs/heads/main'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 240
    env:
      # Beside the checkout, which is cleaned for every job.
      NIGHTS: ${{ github.workspace }}/../cutecheck-nightly
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make .venv
      - if: inputs.accept
        run: ci/nightly --out "$NIGHTS" --accept
      - id: night
        if: ${{ !inputs.accept }}
        run: ci/nightly --out "$NIGHTS" --require-gpu
      - if: ${{ !cancelled() && steps.night.outcome != 'skipped' }}
        run: ci/publish-night "$NIGHTS" out
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.night.outcome != 'skipped' }}
        with:
          name: nightly-results
          path: out
