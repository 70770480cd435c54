"""The one loop that every model learns in: its steps, validations and checkpoints."""
