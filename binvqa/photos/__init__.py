"""Retrieved and salient regions of photos, and their features."""
