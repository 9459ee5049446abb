"""What a corpus does: counts of its acts, their corrected shares, and tables and pages of them."""
