"""The steps that both sides of a pooled lookup take."""

WIDTHS = (16, 64, 128)
DISTRIBUTIONS = ("uniform", "Zipf")
ZIPF_EXPONENT = 1.15
BAGS = 4096
IDS_PER_BAG = 20
STEPS = 40
