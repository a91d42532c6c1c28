"""The hidden markers in which the bot remembers. docs/markers.md gives the format."""

from pr_verdict.github.markers.content import ReviewMarker, ThreadMarker
from pr_verdict.github.markers.encoding import (
    SIGNATURE,
    encoded,
    is_signed,
    read_review_marker,
    read_thread_marker,
    signed,
    was_signed,
)
from pr_verdict.github.markers.fitting import fitted, stored

__all__ = [
    "SIGNATURE",
    "ReviewMarker",
    "ThreadMarker",
    "encoded",
    "fitted",
    "is_signed",
    "read_review_marker",
    "read_thread_marker",
    "signed",
    "stored",
    "was_signed",
]
