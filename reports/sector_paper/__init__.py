"""The sector paper's results beside ours."""
