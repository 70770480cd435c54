"""Loading a saved model and running it on pictures, with no torch."""
