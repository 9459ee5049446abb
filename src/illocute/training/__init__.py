"""Training: one driver (`fitting`), one distillation, and a learner for each kind (`learners`)."""
