"""The long-running service: its loop, its messages, and looking after the home folder."""
