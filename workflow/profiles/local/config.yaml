# This machine, with one trial on each CPU core.
cores: all
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
