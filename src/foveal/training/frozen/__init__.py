"""Learning on a frozen backbone, which runs once a view, and whose features are cached."""
