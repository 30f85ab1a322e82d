"""Programs that the driver starts. Those that measure print one JSON object last."""
