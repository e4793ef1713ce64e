"""What Paddle's generators demand, one module for each topic."""
