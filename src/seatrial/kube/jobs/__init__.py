"""Seatrial itself as a pod: on a schedule, or as the shards of an Indexed Job."""
