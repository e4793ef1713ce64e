"""What derivatives.yaml says about operators."""
