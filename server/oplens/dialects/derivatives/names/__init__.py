"""The names in the C++ of a formula, and what declares them."""
