"""Teach a robot to see on an ordinary computer."""
