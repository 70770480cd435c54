"""`foveal sweep`: many short runs through Optuna, compared on validation alone."""
