# From runs.csv to figures, tables and the report.

for series, drawn in by_series(OUTPUTS).items():

    rule:
        name:
            f"draw_{series}"
        input:
            path("runs.csv"),
            path("projections.csv"),
            path("study.json"),
            sorted({str(NOTEBOOKS / f"{one.notebook}.ipynb") for one in drawn}),
            DRAWING_CODE,
        output:
            [path(f"notebooks/{name}.ipynb") for name in by_execution(drawn)],
            *[file for output in drawn for file in reported(output)],
        log:
            path(f"logs/notebooks/{series}.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=step,
            wanted=[json.dumps(by_execution(drawn))],
            captions=" ".join(f"{output.title}: {output.caption}" for output in drawn),
        shell:
            "{params.step} draw {params.wanted:q} > {log:q} 2>&1"


rule report_page:
    input:
        path("runs.csv"),
        lambda wildcards: dag.report_inputs(OUTPUTS),
        DRAWING_CODE,
    output:
        path("report.html"),
        path("drawn.txt"),
    log:
        path("logs/report.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step,
        names=[output.address for output in OUTPUTS],
    shell:
        "{params.step} report {params.names:q} > {log:q} 2>&1"
