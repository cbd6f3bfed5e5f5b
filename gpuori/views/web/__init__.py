"""`gpuori serve`: a page and a JSON API over the same jobs."""
