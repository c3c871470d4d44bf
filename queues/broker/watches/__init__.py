"""Following a bin from poll to poll: its length, its ends, and what came and went."""
