# This machine, with jobs spread over its CUDA cards.
cores: all
# Said twice, since --config on the command line replaces the one, and --configfile the other.
config: [device=cuda]
configfile: device.yaml
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
