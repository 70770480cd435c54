"""What is wrong with a set that reading doesn't show: broken files, leaks between splits, doubtful names."""
