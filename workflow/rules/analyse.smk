# A job serves a batch of analyses and redoes only those whose inputs changed. Its declared output
# is a marker, because Snakemake deletes declared outputs: the other analyses' files, or a user's.


rule analyse:
    """Read the data, fit every scheme, check the fits, and write the tables and reproduce.R."""
    input:
        pipeline.data,
    output:
        touch(pipeline.done("analyse")),
    log:
        pipeline.log("analyse"),
    conda:
        "../envs/contrastkit.yaml"
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory("analyse"),
        runtime=pipeline.minutes("analyse"),
    params:
        command=pipeline.command("analyse"),
    shell:
        "{params.command} --batch {wildcards.batch} --workers {threads} 2> {log:q}"
