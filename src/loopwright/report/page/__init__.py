"""The page that `--html` writes and `studio` serves. Python makes its data, and the scripts here draw that."""
