"""Fits of every selection at every mass, and their local and global significances."""
