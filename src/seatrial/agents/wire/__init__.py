"""One file a protocol. Whatever cannot be read passes through as it came."""
