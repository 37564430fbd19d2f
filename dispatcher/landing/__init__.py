"""`land`: combining finished work with its target, checking exactly that tree, and moving the branch."""
