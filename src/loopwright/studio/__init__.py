"""The page, served on loopback, with choices to try, measure and save."""
