"""Models that read the pitch of a recording."""
