"""MuJoCo's schemas, and what Newton's MuJoCo solver refuses."""
