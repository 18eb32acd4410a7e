use serde::{Deserialize, Serialize};

/// What a provider reported for one request, with every token counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    prompt_tokens: u64,
    output_tokens: u64,
    reasoning_tokens: u64,
    cached_tokens: u64,
}

impl Usage {
    /// A report whose prompt includes cached tokens, and whose output includes reasoning.
    pub fn new(prompt_tokens: u64, output_tokens: u64) -> Self {
        Self { prompt_tokens, output_tokens, ..Self::default() }
    }

    /// Says how much of the output was reasoning.
    pub fn with_reasoning(self, reasoning_tokens: u64) -> Self {
        Self { reasoning_tokens, ..self }
    }

    /// Says how much of the prompt was read from the cache.
    pub fn with_cached(self, cached_tokens: u64) -> Self {
        Self { cached_tokens, ..self }
    }

    /// The size of the request, cached tokens included.
    pub fn prompt_tokens(&self) -> u64 {
        self.prompt_tokens
    }

    /// The size of the reply, reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }

    /// The part of the output that was reasoning; zero where the provider does not say.
    pub fn reasoning_tokens(&self) -> u64 {
        self.reasoning_tokens
    }

    /// The part of the prompt that was read from the cache.
    pub fn cached_tokens(&self) -> u64 {
        self.cached_tokens
    }
}
