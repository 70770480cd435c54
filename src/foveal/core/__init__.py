"""The values and conventions that every layer shares: boxes, pictures, results and errors."""
