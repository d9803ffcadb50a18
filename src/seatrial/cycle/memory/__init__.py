"""What a run takes from earlier runs, and what it leaves for later ones."""
