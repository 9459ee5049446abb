"""Programs that rebuild the bundled models and the tables of the papers."""
