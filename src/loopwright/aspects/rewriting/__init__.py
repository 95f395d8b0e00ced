"""What the actions on functions and on data ask of the program as written, before and after they change it."""
