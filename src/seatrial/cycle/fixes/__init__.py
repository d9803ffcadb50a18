"""`seatrial prove`: the proof of a fix that was made outside the run."""
