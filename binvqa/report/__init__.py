"""Tables, plots and drawings."""
