"""Using a trained run, without Ray."""
