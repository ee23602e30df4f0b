# What every run needs. Snakemake adds this to whichever profile is chosen.
keep-going: true
rerun-triggers: [mtime]  # the store, and not a rule's text, decides what is trained
rerun-incomplete: true
nolock: true  # a run holds a lock of its own, which a crash frees
