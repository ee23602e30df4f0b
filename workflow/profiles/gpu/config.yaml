# This machine, with jobs spread over its CUDA cards.
cores: all
configfile: device.yaml  # not `config`, which a --config on the command line would replace
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
