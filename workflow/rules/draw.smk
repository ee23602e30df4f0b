# From runs.csv to figures, tables and the report.

for notebook, drawn in by_notebook(OUTPUTS).items():

    rule:
        name:
            f"draw_{notebook}"
        input:
            dag.path("runs.csv"),
            dag.path("projections.csv"),
            dag.path("study.json"),
            str(NOTEBOOKS / f"{notebook}.ipynb"),
            DRAWING_CODE,
        output:
            dag.path(f"notebooks/{notebook}.ipynb"),
            *[file for output in drawn for file in reported(output)],
        log:
            dag.path(f"logs/notebooks/{notebook}.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=step,
            names=[notebook, *map(str, drawn)],
            captions=" ".join(f"{output.title}: {output.caption}" for output in drawn),
        shell:
            "{params.step} notebook {params.names:q} > {log:q} 2>&1"


rule report_page:
    input:
        dag.path("runs.csv"),
        lambda wildcards: dag.report_inputs(OUTPUTS),
        DRAWING_CODE,
    output:
        dag.path("report.html"),
        dag.path("drawn.txt"),
    log:
        dag.path("logs/report.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
        names=list(map(str, OUTPUTS)),
    shell:
        "{params.step} report {params.names:q} > {log:q} 2>&1"
