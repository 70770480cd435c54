"""What a network is shown: which pictures, in what order, and how they are cut and varied."""
