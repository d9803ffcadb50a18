"""A folder for the app's PYTHONPATH. It must hold no name that the app could mean to import."""
