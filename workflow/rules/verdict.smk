# Write index.html and the manifest. Only this rule fails on a failed check or bad input.
rule verdict:
    input:
        pipeline.all_done(),
    output:
        touch(pipeline.done("verdict")),
    log:
        pipeline.log("verdict"),
    localrule: True
    conda:
        "../envs/contrastkit.yaml"
    params:
        command=pipeline.command("verdict"),
    shell:
        "{params.command} 2> {log:q}"


# Let the command line, or another workflow's rule, ask for a table or a report by name.
rule result_file:
    input:
        pipeline.done("verdict"),
        # Saved anew whenever something is out of date.
        pipeline.plan_file,
    output:
        update(pipeline.result("{file}")),
    log:
        pipeline.log("result_file", "{file}"),
    wildcard_constraints:
        file=pipeline.result_files(),
    localrule: True
    conda:
        "../envs/contrastkit.yaml"
    shell:
        "touch -c {output:q} 2> {log:q}"
