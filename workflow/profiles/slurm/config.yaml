# A Slurm cluster, one card for each training job. --account and --partition say where.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
configfile: device.yaml  # not `config`, which a --config on the command line would replace
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
