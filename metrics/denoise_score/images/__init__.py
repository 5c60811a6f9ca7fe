"""Images as lazy stacks of planes, whatever their format."""
