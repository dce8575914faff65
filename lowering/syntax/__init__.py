"""From a decorated function to a lark tree."""
