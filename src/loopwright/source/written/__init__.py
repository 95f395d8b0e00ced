"""The program as written: a tree that keeps every name, parenthesis, pragma and comment where it stands."""
