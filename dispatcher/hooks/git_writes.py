"""Which git commands write. One that is not known here, such as an alias, is taken to read."""

_WRITERS = {
    *("add", "am", "apply", "checkout", "checkout-index", "cherry-pick", "clean", "commit", "merge", "mv"),
    *("pull", "push", "read-tree", "rebase", "reset", "restore", "revert", "rm", "stage", "switch"),
    *("update-index", "update-ref"),
}
# The options with which a writer only tells what it would do.
_PREVIEWS = {"apply": {"--check", "--stat", "--numstat", "--summary"}}
_PREVIEWS |= {name: {"-n"} for name in ("add", "clean", "mv", "push", "rm")}
# Commands whose first operand is an action, and those of their actions that read. "" is none at all.
_READING_ACTIONS = {
    "bisect": {"", "log", "terms", "view", "visualize"},
    "sparse-checkout": {"", "list", "check-rules"},
    "stash": {"list", "show"},
    "submodule": {"", "foreach", "status", "summary"},
}
# With these, the operands of `branch` and `tag` choose what is listed, and name nothing new.
_LISTING = {
    *("-l", "--list", "-a", "--all", "-r", "--remotes", "-v", "-n", "--sort", "--format"),
    *("--contains", "--no-contains", "--merged", "--no-merged", "--points-at"),
}


def writes(subcommand: str, arguments: list[str]) -> bool:
    """Return whether `git SUBCOMMAND ARGUMENTS` changes files, the index or a ref."""
    options = _options(arguments)
    operands = [word for word in arguments if not word.startswith("-")]
    if {"--help", "-h", "--dry-run"}.intersection(arguments):
        return False
    if subcommand in _READING_ACTIONS:
        action = operands[0] if operands else ""
        return action not in _READING_ACTIONS[subcommand]
    if subcommand in ("branch", "tag"):
        is_annotated_tag = subcommand == "tag" and "-a" in options
        return is_annotated_tag or (bool(operands) and not options & _LISTING)
    if subcommand == "symbolic-ref":
        return len(operands) > 1
    return subcommand in _WRITERS and not options & _PREVIEWS.get(subcommand, set())


def _options(arguments: list[str]) -> set[str]:
    """Return the options' names. A group of letters, such as `-fdn`, is one option for each."""
    names = set()
    for word in arguments:
        if word.startswith("--"):
            names.add(word.partition("=")[0])
        elif word.startswith("-") and word[1:].isalnum():
            names.update(f"-{letter}" for letter in word[1:])
    return names
