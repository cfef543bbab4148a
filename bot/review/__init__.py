"""Reading what the bot did and why: queries, explanations, replay, P&L and reports."""
