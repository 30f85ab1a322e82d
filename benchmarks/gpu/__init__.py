"""The GPU benchmark. It runs from the bundle that tools/gpu_bundle.sh packs."""
