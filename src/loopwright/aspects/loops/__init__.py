"""What the compiler's analyses know of a loop, and the loop transformations.

Only `members` is imported with the model. The analyses wait until an aspect asks for them.
"""
