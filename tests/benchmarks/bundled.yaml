# Goes over config/demo.yaml, to give the benchmarks all of the bundled dijet events.
study: bundled
dijet:
  signal_region_gev: [3300, 3700]
  sizes: {a1: 18000, a2: 15000, b1: 16000, b2: 1000}
