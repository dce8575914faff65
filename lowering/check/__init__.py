"""From lark trees to typed IR, once for each combination of dtypes."""
