"""Inputs that trials share. Datasets are fetched on the submitting host, which has a network."""


rule prepare:
    localrule: True
    output:
        receipt("prepare"),
    log:
        "logs/prepare/{name}.log",
    params:
        step=step,
    conda:
        ENVIRONMENT
    shell:
        "{params.step} prepare {wildcards.name:q} > {log:q} 2>&1"


rule embed:
    input:
        receipts("prepare", plan.datasets),
    output:
        receipt("embed"),
    log:
        "logs/embed/{name}.log",
    retries: 2
    resources:
        mem_mb=memory(plan.embeddings),
        runtime=minutes(plan.embeddings),
    params:
        step=step,
    conda:
        ENVIRONMENT
    shell:
        "{params.step} embed {wildcards.name:q} >> {log:q} 2>&1"
