"""How good a model is: the published scoring protocols, and the matching of detections to objects."""
