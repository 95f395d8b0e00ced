"""Code that every model's program or library holds unchanged."""
