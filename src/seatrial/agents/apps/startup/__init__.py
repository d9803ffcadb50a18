"""A folder for the app's PYTHONPATH. It must hold nothing else that the app could import."""
