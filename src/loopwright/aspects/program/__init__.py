"""The files being woven: their text, their trees, and the edits that are queued on them."""
