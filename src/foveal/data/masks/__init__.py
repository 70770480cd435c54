"""Mask files to samples: pairing them with pictures, telling their values, and naming those as classes."""
