"""What training and trading share, without torch: policies, limits, costs, the backtest."""
