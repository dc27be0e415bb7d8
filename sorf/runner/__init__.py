"""From an experiment to its results: the plan, its jobs, and the workers that do them."""
