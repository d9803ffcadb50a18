"""Reading and editing manifests."""
