# For pools with a shared file system. Each rule states its memory and run time, and asks for more
# on every retry. Jobs start from the submitting Python by its full path, and need no `getenv`.
executor: htcondor
jobs: 100
local-cores: 2
retries: 2
latency-wait: 60
htcondor-held-timeout: 300 # seconds; a job that was held for its memory is then tried again
