# snakemake --workflow-profile workflow/profiles/slurm     (needs: pip install ".[slurm]")
# contrastkit run -- --workflow-profile slurm
executor: slurm
jobs: 50
latency-wait: 60
# Memory and runtime come from the size of the input, and grow with each attempt.
retries: 1
nolock: true
rerun-incomplete: true
# A batch's HTML is quick, so it shares a Slurm job with the fit.
groups:
  analyse: batch
  render_html: batch
# default-resources:
#   slurm_partition: my_partition
#   slurm_account: my_account
