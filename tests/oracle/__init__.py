"""The real torchgen of each release as an oracle, and edited operators to put before it."""
