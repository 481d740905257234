"""Editor features: functions from a snapshot and an offset to plain data."""
