"""The four analyses. Each builds on the shared library, and none imports another."""
