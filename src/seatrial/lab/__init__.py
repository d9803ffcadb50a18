"""A real Kubernetes in private namespaces."""
