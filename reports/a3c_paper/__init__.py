"""The A3C paper's tables and figures, beside ours."""
