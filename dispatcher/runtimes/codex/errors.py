"""Which of the errors that end a turn of Codex will pass."""

from dispatcher.model.api_errors import ApiError
from dispatcher.runtimes.api_failures import classify
from dispatcher.system.json_files import JsonObject

_PASSING = ("internal_server_error", "server_overloaded", "rate_limit_exceeded")


def api_error_of(error: JsonObject) -> ApiError | None:
    message = error["message"]
    kind = error.get("codex_error_info", "other")
    if isinstance(kind, dict):  # Such as {"http_connection_failed": {"http_status_code": 529}}.
        for details in kind.values():
            if isinstance(details, dict) and "http_status_code" in details:
                status = details["http_status_code"]
                return classify(status, message) if status else ApiError.PASSING
        return None
    if kind in _PASSING:
        return ApiError.PASSING
    if kind == "usage_limit_exceeded":
        # An unpaid bill is of this kind too.
        return ApiError.USAGE_LIMIT if "usage limit" in message else None
    # A refused request is of the kind "other" too, and its message is then the provider's JSON.
    if kind == "other" and not message.startswith("{"):
        return classify(None, message)
    return None
