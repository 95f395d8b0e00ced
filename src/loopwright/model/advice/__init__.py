"""From a profile of a model on a device to better shapes for its launches. Nothing here runs a program."""
