//! Cleans terminal output and cuts text to a budget.
