"""One file a fault. `inject` applies it, says when it is seen to land, and undoes it however it ends."""
