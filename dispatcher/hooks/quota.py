"""A researcher's quota: so many tool calls for each turn, the last of them only for writing its output."""

import fcntl
import os

from dispatcher.hooks import programs
from dispatcher.hooks.inputs import FenceConfig, Limits

# The watcher of no turn looks once, and hands over to that of the latest.
_NO_TURN = "0"


def spend_call(config: FenceConfig, limits: Limits, edited: list[str]) -> str | None:
    """Count one tool call, or return why the quota does not allow it."""
    quota = limits.quota
    if quota is None:
        return None
    if config.turn_is_over:
        config = _catch_up(config, limits)
    output = os.path.join(limits.worktree, limits.output_path or "")
    writes_output = set(edited) == {os.path.realpath(output)}

    # The counter holds one byte for each call. Calls made side by side take turns at its lock.
    counter_path = os.path.join(config.pane_dir, f"calls-{config.token}-{config.turn}")
    with open(counter_path, "ab", buffering=0) as counter:
        fcntl.flock(counter, fcntl.LOCK_EX)
        left = quota.calls - os.fstat(counter.fileno()).st_size
        if left <= 0:
            return (
                f"Your quota of {quota.calls} tool calls is spent. "
                f"End your turn, and say what is missing. {quota.pacing}"
            )
        if left <= quota.kept_for_output and not writes_output:
            return (
                f"{left} of your {quota.calls} tool calls are left, "
                f"and only for writing {output}. {quota.pacing}"
            )
        counter.write(b".")
    return None


def _catch_up(config: FenceConfig, limits: Limits) -> FenceConfig:
    """Have the dispatch looked at, and return the config as it then is.

    A call after a turn's end belongs to a turn that a person has typed since, which has a quota of its own.
    """
    arguments = [config.common_dir, config.main_checkout, limits.dispatch_id, config.token, _NO_TURN]
    programs.run_module("dispatcher.lifecycle.watcher", arguments)
    return FenceConfig(config.pane_dir)
