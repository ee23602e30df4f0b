# This machine, with jobs spread over its CUDA cards.
cores: all
config: [device=cuda, jobs_per_card=1]
# The default scheduler takes seconds for each decision when thousands of jobs are ready.
scheduler: greedy
scheduler-subsample: 100
