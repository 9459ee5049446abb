"""Model kinds behind one protocol, and the folder that they are stored in."""
