# Snakemake reads this by itself in the checkout.

# The workflow holds its own lock on the results folder, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
# The default solver costs more than these few jobs can gain from it.
scheduler: greedy
