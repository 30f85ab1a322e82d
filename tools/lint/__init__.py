"""The checks behind tools/lint.sh that no ready-made tool does."""
