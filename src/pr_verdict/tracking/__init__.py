"""A finding's life across reviews, for a pull request and for `fix`. Knows nothing of GitHub."""
