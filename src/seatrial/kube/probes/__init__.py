"""Load and checks that run inside the cluster."""
