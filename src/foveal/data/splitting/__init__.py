"""Which pictures to learn from, to validate on and to test on, with none on two sides."""
