"""Keeps arrays on the device through the user's own loops; `runtime/holds.h` says what that asks of their text."""
