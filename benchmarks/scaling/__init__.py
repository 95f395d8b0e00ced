"""How long Loopwright takes to compile, and in how much memory."""
