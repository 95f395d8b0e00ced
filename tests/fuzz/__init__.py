"""Generates C and C++ loop nests from a seed, and compares them, optimised, with their originals.

A nest is a pure function of its `Choices`, so a failure is shrunk by making choices simpler, never by editing text.
"""
