name: GPU

# Never add a pull request trigger: a fork's code would run on the self-hosted machine.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    # Without a runner the job would wait for a day, so a repository opts in.
    if: vars.GPU_RUNNER == 'true'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make .venv
      - run: ci/gpu-runner --out out
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: gpu-results
          path: out
