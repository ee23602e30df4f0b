# A Slurm cluster, one card for each training job. --account and --partition say where.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
# Said twice, since --config on the command line replaces the one, and --configfile the other.
config: [device=cuda]
configfile: device.yaml
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
