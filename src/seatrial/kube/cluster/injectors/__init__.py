"""One file a fault or a family. Each applies it, says when it has landed, and undoes it however it ends."""
