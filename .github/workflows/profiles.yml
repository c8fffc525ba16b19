# Files get deleted from the index and base images move on, so every profile is rebuilt weekly.
name: Profiles
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      profiles: ${{ steps.list.outputs.profiles }}
    steps:
      - uses: actions/checkout@v5
      - id: list
        run: |
          names=$(basename -s .toml profiles/*.toml | jq -cRn '[inputs]')
          echo "profiles=$names" >> "$GITHUB_OUTPUT"
  verify:
    needs: list
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        profile: ${{ fromJSON(needs.list.outputs.profiles) }}
        via: [venv, docker]
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          lock: locks/${{ matrix.profile }}
          venv: ""
          verify: ${{ matrix.via }}
