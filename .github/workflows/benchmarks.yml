# Fails a pull request that makes a benchmark worse. To use it in another asv project, change the
# three lines marked "yours".
name: Benchmarks

on:
  pull_request:
  push:
    branches: [main] # Pull requests can start only from a cache that their base branch saved.

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      ASV_ENVIRONMENTS: .asv/env # yours: env_dir in asv.conf.json
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # asv cannot build the base from a shallow clone.
          persist-credentials: false

      - uses: actions/setup-python@v5
        id: python
        with:
          python-version-file: .python-version # yours: or python-version, 3.14 or later
          cache: pip

      - run: pip install asv virtualenv . # yours: fastsets' package or Git address for the dot

      # Both commits' environments, with their wheels and compiled kernels.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ${{ env.ASV_ENVIRONMENTS }}
          key: asv-${{ steps.python.outputs.python-version }}-${{ hashFiles('asv.conf.json*') }}-${{ github.sha }}
          restore-keys: asv-${{ steps.python.outputs.python-version }}-${{ hashFiles('asv.conf.json*') }}-

      # A pull request is checked out merged into its base, which is then the first parent.
      - run: fastsets gate HEAD^1 --summary "$GITHUB_STEP_SUMMARY"

      # Saved after a regression too, since the next push will try to mend it.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
        with:
          path: ${{ env.ASV_ENVIRONMENTS }}
          key: ${{ steps.cache.outputs.cache-primary-key }}
