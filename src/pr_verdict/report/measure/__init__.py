"""What `backtest` and `stats` print."""
