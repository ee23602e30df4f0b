# From runs.csv to figures, tables and the report.

for notebook, outputs in by_notebook(plan.study.outputs).items():

    rule:
        name:
            f"draw_{notebook}"
        input:
            "runs.csv",
            "projections.csv",
            str(NOTEBOOKS / f"{notebook}.ipynb"),
            DRAWING_CODE,
        output:
            f"notebooks/{notebook}.ipynb",
            *[file for output in outputs for file in reported(output)],
        log:
            f"logs/draw/{notebook}.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=step,
            notebook=notebook,
            captions=" ".join(f"{output.title}: {output.caption}" for output in outputs),
        shell:
            "{params.step} notebook {params.notebook} > {log:q} 2>&1"


rule report_page:
    input:
        "runs.csv",
        [file for output in plan.study.outputs for file in output.files],
        DRAWING_CODE,
    output:
        "report.html",
    log:
        "logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
    shell:
        "{params.step} report > {log:q} 2>&1"
