"""One loop for every task and model, and what feeds it: plans, views, cached features, recipes."""
