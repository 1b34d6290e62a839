rule render_html:
    """Write each analysis's report.html."""
    input:
        pipeline.done("analyse"),
    output:
        touch(pipeline.done("render_html")),
    log:
        pipeline.log("render_html"),
    conda:
        "../envs/contrastkit.yaml"
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory("render_html"),
        runtime=pipeline.minutes("render_html"),
    params:
        command=pipeline.command("render_html"),
    shell:
        "{params.command} --batch {wildcards.batch} --workers {threads} 2> {log:q}"


rule render_pdf:
    """Write each analysis's report.pdf."""
    input:
        pipeline.done("analyse"),
    output:
        touch(pipeline.done("render_pdf")),
    log:
        pipeline.log("render_pdf"),
    conda:
        "../envs/contrastkit.yaml"
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory("render_pdf"),
        runtime=pipeline.minutes("render_pdf"),
    params:
        command=pipeline.command("render_pdf"),
    shell:
        "{params.command} --batch {wildcards.batch} --workers {threads} 2> {log:q}"


rule render_office:
    """Write each analysis's report.docx and tables.xlsx."""
    input:
        pipeline.done("analyse"),
    output:
        touch(pipeline.done("render_office")),
    log:
        pipeline.log("render_office"),
    conda:
        "../envs/contrastkit.yaml"
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory("render_office"),
        runtime=pipeline.minutes("render_office"),
    params:
        command=pipeline.command("render_office"),
    shell:
        "{params.command} --batch {wildcards.batch} --workers {threads} 2> {log:q}"
