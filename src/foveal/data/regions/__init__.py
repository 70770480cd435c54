"""A class for every pixel, from mask files or outlines: pairing, naming, repair, and reading on demand."""
