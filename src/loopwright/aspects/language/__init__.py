"""LARA: from its text to a tree, and from there to JavaScript, Aspect-IR and C."""
