"""The weaver: scripts that query and edit a program, and leave its source clean."""
