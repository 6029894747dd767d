# The tests on real kubelets, with the k3s provider: a hosted runner has Docker and cgroup v2.
name: k3s
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  kubelets:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      KEELSON_PROVIDER: k3s
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: {distribution: temurin, java-version: "25", cache: maven}
      - uses: mamba-org/setup-micromamba@v2
      - name: Load the modules that the nodes cannot load themselves
        run: sudo modprobe --all loop fuse xfs br_netfilter vxlan
      - run: ./dev kubelets test
      - if: failure()
        uses: actions/upload-artifact@v4
        with: {name: failures, path: e2e/target/failures}
