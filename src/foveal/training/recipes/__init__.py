"""One file for each model of each task: how its data is made ready, and what it learns from."""
