"""One module for each command. Each imports its heavy parts only when it runs, so `--help` is quick."""
