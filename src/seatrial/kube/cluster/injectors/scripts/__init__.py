"""Programs that run in a target's pod, on stock images. Each ends its fault by itself: see `bundle`."""
