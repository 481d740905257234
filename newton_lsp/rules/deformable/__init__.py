"""Newton's cables, cloth, soft bodies and attachments."""
