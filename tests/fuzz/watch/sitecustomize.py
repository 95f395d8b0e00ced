"""Starts the watch in every Python process that has this folder on its path."""

import watcher

watcher.start()
