"""What can be read from the opaque bytes of a message."""
