# A block's file has the records of all its methods. {mask}, {rate} and {seeds} may list several.


rule train:
    input:
        graph=dag.inputs(path("graphs/{dataset}.npz"), dag.is_prepared),
        cards=cards(path("device.txt")),
        embeddings=lambda wildcards: [
            path(f"embeddings/{wildcards.dataset}/{kind}/{seed}.npy")
            for kind, seed in dag.walks(wildcards)
        ],
        candidates=lambda wildcards: [
            path(f"cells/{block}.csv") for block in dag.candidates(wildcards)
        ],
    output:
        path("cells/{task}/{dataset}/{mask}/{rate}/{seeds}.csv"),
    log:
        path("logs/cells/{task}/{dataset}/{mask}/{rate}/{seeds}.log"),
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


rule aggregate:
    input:
        lambda wildcards: [path(f"cells/{block}.csv") for block in dag.blocks()],
    output:
        path("runs.csv"),
        path("projections.csv"),
        path("study.json"),
    log:
        path("logs/aggregate.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} aggregate > {log:q} 2>&1"
