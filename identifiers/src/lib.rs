//! Finds identifiers and code names in text, and redacts secrets.
