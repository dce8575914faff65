"""`dslc tune`: the search, the check of its winner, and the file that keeps it."""
