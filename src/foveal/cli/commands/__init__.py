"""Each file here is a command, and its `command` function runs it.

A command imports what it needs when it runs, so that `--help` answers at once.
"""
