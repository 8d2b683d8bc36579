"""How steps run: their keys, the cache, and the runner. What runs, and in which order, is in binvqa/pipeline."""
