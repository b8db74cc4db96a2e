"""Cards for the event generators, and what is kept of their output."""
