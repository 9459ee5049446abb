"""A learner for each kind of model. `base` has the protocol, and needs no PyTorch."""
