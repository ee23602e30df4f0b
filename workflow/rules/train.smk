# A cell's file has the records of all its methods, for one seed or a block of cheap ones.


ruleorder: recall > train


rule train:
    input:
        dag.train_inputs,
    output:
        dag.folder.cell(BLOCK),
    log:
        dag.path(f"logs/cells/{BLOCK}.log"),
    priority: dag.seconds  # the longest first, so that cores end together
    retries: 2  # each with twice the memory and time, and a card to itself
    conda:
        ENVIRONMENT
    resources:
        **dag.place(trains=True),
        mem_mb=dag.megabytes,
        runtime=dag.minutes,
        attempt=lambda wildcards, attempt: attempt,
    params:
        step=step,
        block=lambda wildcards: list(Block(**wildcards)),
        history=history,
    shell:
        "{params.step} train {params.block:q} {resources.attempt} 2>&1"
        " | tee -a {params.history:q} > {log:q}"


# A cell that the store has whole needs no dataset, and doesn't wait in a cluster's queue.
rule recall:
    input:
        dag.recall_inputs,
    output:
        dag.folder.cell(BLOCK),
    log:
        dag.path(f"logs/cells/{BLOCK}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
        stored=dag.keys,
    shell:
        "{params.step} recall {output:q} {params.stored} > {log:q} 2>&1"


rule aggregate:
    input:
        dag.cells,
    output:
        dag.path("runs.csv"),
        dag.path("projections.csv"),
        dag.path("study.json"),
    log:
        dag.path("logs/aggregate.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} aggregate > {log:q} 2>&1"
