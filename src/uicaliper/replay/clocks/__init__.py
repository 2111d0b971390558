"""When a date or time of the recording and a live one are the same text: each was its own clock's. Start at `rule`."""
