"""The webhook that gives every container an image that the lab has."""
