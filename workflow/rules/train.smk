# A job trains a group of cells (task × dataset × mask × rate × seed), with a record for each trial.


rule run:
    input:
        receipts("prepare", plan.datasets),
        embeddings_for,
    output:
        receipt("run"),
    log:
        "logs/run/{name}.log",
    priority: longest_first
    retries: 2  # each with twice the memory and time
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(plan.jobs),
        runtime=minutes(plan.jobs),
        gpu=int(plan.request.device != "cpu"),
    params:
        step=step,
    shell:
        "{params.step} run {wildcards.name:q} >> {log:q} 2>&1"


rule aggregate:
    input:
        receipts("run", plan.jobs),
        [STAMP] if (plan.folder / STAMP).exists() else [],
    output:
        "runs.csv",
        "projections.csv",
    log:
        "logs/aggregate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} aggregate > {log:q} 2>&1"


# Fails if a trial did, but only after the report has shown the gap.
rule audit:
    input:
        receipts("run", plan.jobs),
        "report.html",
    output:
        receipts("audit", ["passed"]),
    log:
        "logs/audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} audit 2>&1 | tee {log:q}"
