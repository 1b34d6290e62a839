from contrastkit.pipeline.job import main

main()
