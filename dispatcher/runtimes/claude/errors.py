"""Which of the API errors in Claude Code's transcript will pass."""

from dispatcher.model.api_errors import ApiError
from dispatcher.runtimes.api_failures import classify
from dispatcher.system.json_files import JsonObject


def api_error_of(record: JsonObject, text: str) -> ApiError | None:
    if record.get("apiError") == "usage_limit_reached":
        return ApiError.USAGE_LIMIT
    if record.get("error") == "billing_error":
        return None
    if record.get("error") == "server_error":  # A dropped connection too.
        return ApiError.PASSING
    return classify(record.get("apiErrorStatus"), text)
