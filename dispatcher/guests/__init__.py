"""A host's side: `dispatch-ticket guest`, which another machine runs over `ssh`, once for each request.

A guest is an ordinary dispatch of the host's clone, but for its `.dispatch/`, its inputs and its output,
which are in a folder of its own.
"""
