"""What every layer needs: findings, settings and files."""
