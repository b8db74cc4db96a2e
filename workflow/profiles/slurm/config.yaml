# Each rule states its memory and run time, and asks for more on every retry.
executor: slurm
jobs: 100
local-cores: 2
retries: 2
latency-wait: 60
