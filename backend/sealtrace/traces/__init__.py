"""Questions to the graph: traces, diffusion, and where to start."""
