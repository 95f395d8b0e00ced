"""What `loopwright weave` costs as programs grow."""
