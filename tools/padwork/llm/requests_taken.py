"""Counting the requests that a provider may bill. An SDK sends one again after a timeout or a dropped connection."""

from typing import Any


class RequestsTaken:
    """Counts each request that reached the server and was not answered with an HTTP error."""

    def __init__(self) -> None:
        self.count = 0

    def hooks(self) -> dict[str, list[Any]]:
        """Return the `event_hooks` for an SDK's HTTP client."""
        return {"request": [self._follow], "response": [self._answered]}

    def _follow(self, request: Any) -> None:
        request.extensions["trace"] = self._step

    def _step(self, name: str, details: dict[str, Any]) -> None:
        is_sent = name.endswith(".receive_response_headers.started")
        if is_sent and details["request"].method != b"CONNECT":  # that one only opens a proxy's tunnel
            self.count += 1

    def _answered(self, response: Any) -> None:
        if not response.is_success:
            self.count -= 1
