device: cuda
jobs_per_card: 1
