"""illocute inside other tools. Each module needs only its own host."""
