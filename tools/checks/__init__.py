"""Checks of Hedgerow against other software. tools/check.sh runs them."""
