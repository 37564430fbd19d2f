"""Briefs. A typed one is rendered to text, and all text is read by one parser."""
