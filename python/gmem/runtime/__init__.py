"""Arguments, the cache and launches."""
