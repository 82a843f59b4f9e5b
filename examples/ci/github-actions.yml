# Copy this to .github/workflows/ of a project that has hcasim as a submodule in hcasim/, its own
# scenarios in scenarios/, and their golden traces in traces/.
name: RDMA scenarios
on: [push, pull_request]
permissions:
  contents: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - name: Install git, which the checkout needs for submodules
        run: apt-get update -qq && apt-get install -y -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Build hcasim
        run: hcasim/dev build
      # Leave out --behaviour-only to fail on a change of timing as well.
      - name: Run the scenarios
        run: >
          hcasim/build/bin/hcasim run scenarios --golden traces --behaviour-only
          --junit results.xml --report report.html
      - name: Keep the results, also of a failure
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: hcasim-results
          path: |
            results.xml
            report.html
