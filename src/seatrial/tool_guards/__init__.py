"""`seatrial.tool`. It runs in users' production, so it uses only the standard library."""
