"""Sets of templates, their rollout to hosts, what they save, and where tasks deviate."""
