# `snakemake --cores 4` builds the example into results/.
# `--configfile mine.yaml` replaces it whole; a `configfile:` line here would merge the two.
from pathlib import Path

example_config = Path(workflow.basedir, "config", "config.yaml")


include: "workflow/Snakefile"


# An included file's default target is not this file's.
rule default:
    default_target: True
    input:
        rules.all.input,
