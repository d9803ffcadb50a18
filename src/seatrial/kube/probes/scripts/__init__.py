"""Programs that run in helper pods, on stock images. They can import nothing of ours."""
