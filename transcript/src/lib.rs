//! A borrowed view of an LLM conversation, with provider formats and agent logs.
