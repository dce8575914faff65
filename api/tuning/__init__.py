"""`dslc tune`: the search, and the check of its winner."""
