"""The baselines, the networks and the one training loop."""
