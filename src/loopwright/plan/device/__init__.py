"""Plans a kernel for a GPU: which loops its threads share, what the host still does, and which data moves."""
