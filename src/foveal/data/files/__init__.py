"""A set as files: unpacking an archive, finding what a folder holds, and opening its files within limits."""
