"""Writes and checks declarations of types and roots, from a program's debug information."""
