"""The source of the workloads' programs, and edits of it."""
