"""Learning from the pixels themselves, which are held in memory and varied anew at every step."""
