"""What a repository's dispatches keep on disk, in `<git common dir>/dispatch-ticket/`."""
