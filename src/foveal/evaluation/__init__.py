"""How good a model is: the published scoring protocols, and how predictions match the truth."""
