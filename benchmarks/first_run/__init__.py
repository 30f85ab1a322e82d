"""`hedgerow train auto` beside CatBoost and LightGBM on real tables, all with their defaults."""
