# Inputs that trials share. Datasets are fetched on the submitting host, which has a network.


rule prepare:
    input:
        dag.dataset_files,
    output:
        path("graphs/{dataset}.npz"),
    log:
        path("logs/graphs/{dataset}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} prepare {wildcards.dataset:q} > {log:q} 2>&1"


# One operation on the cards, in the place and the environment of the training jobs.
rule probe:
    output:
        path("device.txt"),
    log:
        path("logs/device.log"),
    conda:
        ENVIRONMENT
    resources:
        **dag.place(trains=True),
        mem_mb=dag.probe_megabytes,
        runtime=10,
    params:
        step=step,
    shell:
        "{params.step} probe > {log:q} 2>&1"


rule embed:
    input:
        graph=dag.inputs(path("graphs/{dataset}.npz"), dag.is_prepared),
        cards=cards(path("device.txt")),
    output:
        path("embeddings/{dataset}/{kind}/{seed}.npy"),
    log:
        path("logs/embeddings/{dataset}/{kind}/{seed}.log"),
    priority: 10**9  # training jobs wait for it
    retries: 2
    conda:
        ENVIRONMENT
    resources:
        **dag.place(trains=False),
        mem_mb=dag.megabytes,
        runtime=dag.minutes,
    params:
        step=step,
        history=history,
    shell:
        "{params.step} embed {wildcards.dataset:q} {wildcards.kind:q} {wildcards.seed} 2>&1"
        " | tee -a {params.history:q} > {log:q}"
