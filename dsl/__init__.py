"""The words an operator author writes."""
