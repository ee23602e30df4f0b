# Inputs that trials share. Datasets are fetched on the submitting host, which has a network.


rule prepare:
    output:
        receipt("prepare"),
    log:
        "logs/prepare/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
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
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(plan.embeddings),
        runtime=minutes(plan.embeddings),
    params:
        step=step,
    shell:
        "{params.step} embed {wildcards.name:q} >> {log:q} 2>&1"
