"""Reviews changes that were merged long ago, and posts nothing."""
