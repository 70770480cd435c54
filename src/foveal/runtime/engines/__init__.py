"""A file for each library that runs graphs, with a `Runner`, and the cache of what they compile."""
