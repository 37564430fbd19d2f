"""Which of Gemini CLI's notices tell of an API error that will pass. It records only their text."""

import re

from dispatcher.model.api_errors import ApiError
from dispatcher.runtimes.api_failures import classify

# The provider's JSON may be quoted within more JSON.
_STATUS = r'"code\\*":\s*(\d{3})\b'
# Gemini CLI adds this to every 429, whose JSON it may leave out.
_TOO_MANY_REQUESTS = r"Please wait and try again later|Possible quota limitations|exhausted your"


def api_error_of(notice: str) -> ApiError | None:
    if not notice.startswith("[API Error"):
        return None
    if status := re.search(_STATUS, notice):
        return classify(int(status[1]), notice)
    if re.search(_TOO_MANY_REQUESTS, notice):
        return classify(429, notice)
    return classify(None, notice)
