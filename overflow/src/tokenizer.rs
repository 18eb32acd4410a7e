/// A family of models that split text alike. The default estimator has weights for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tokenizer {
    /// OpenAI's `o200k_base`. It stands in for every model that is not listed here.
    #[default]
    O200k,
    /// Claude up to version 4.6.
    Claude4,
    /// Claude from version 4.7 on, which makes more tokens of the same text.
    Claude5,
    /// Gemini and Gemma.
    Gemini,
    /// Open models with a vocabulary of about 50,000 tokens or fewer, such as SmolLM2, Llama 2 and Phi-3.
    SmallVocabulary,
    /// Llama 3, and open models whose vocabulary is like it, such as Qwen and Phi-4.
    Llama3,
}

/// As they stand in a name that has lost its punctuation.
const SMALL_VOCABULARY: [&str; 17] = [
    "smollm",
    "tinyllama",
    "llama2",
    "codellama",
    "mistral7b",
    "mixtral",
    "phi2",
    "phi3",
    "starcoder",
    "granite",
    "gpt2",
    "deepseekcoder",
    "stablelm",
    "vicuna",
    "zephyr",
    "pythia",
    "falcon",
];
const LIKE_LLAMA3: [&str; 10] =
    ["llama", "qwen", "qwq", "phi4", "olmo", "hermes", "nemotron", "mistralnemo", "ministral", "devstral"];

impl Tokenizer {
    /// The family of a model, from its name at any provider or gateway.
    pub fn of_model(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().find_map(|word| name.find(word));
        if has(&["fable", "mythos"]).is_some() {
            Self::Claude5
        } else if let Some(at) = has(&["claude", "opus", "sonnet", "haiku"]) {
            // Longer numbers are dates.
            let numbers = name[at..].split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
            let version =
                numbers.take_while(|digits| digits.len() <= 2).filter_map(|digits| digits.parse::<u8>().ok());
            if version.take(2).ge([4, 7]) { Self::Claude5 } else { Self::Claude4 }
        } else if has(&["gemini", "gemma"]).is_some() {
            Self::Gemini
        } else {
            Self::of_open_model(&name).unwrap_or_default()
        }
    }

    fn of_open_model(name: &str) -> Option<Self> {
        // What comes before the last slash is a provider, such as `ollama` or `llama.cpp`.
        let own = name.rsplit('/').next()?;
        let plain: String =
            own.trim_start_matches("ollama").chars().filter(char::is_ascii_alphanumeric).collect();
        let has = |words: &[&str]| words.iter().any(|word| plain.contains(word));
        if has(&["smollm3"]) && !has(&["smollm360"]) {
            Some(Self::Llama3)
        } else if has(&SMALL_VOCABULARY) || own.split(':').next() == Some("mistral") {
            Some(Self::SmallVocabulary)
        } else {
            has(&LIKE_LLAMA3).then_some(Self::Llama3)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Tokenizer::{self, *};
    use crate::Estimator;

    #[test]
    fn local_families_are_known_by_name() {
        for (family, names) in [
            (
                SmallVocabulary,
                ["HuggingFaceTB/SmolLM2-135M-Instruct", "smollm:360m", "ollama/phi3:mini", "mistral:latest"],
            ),
            (Llama3, ["meta-llama/Llama-3.1-8B", "qwen2.5-coder:7b", "SmolLM3-3B", "phi-4"]),
            (O200k, ["ollama/gpt-oss:20b", "llama.cpp/kimi-k2", "gpt-5", "deepseek-chat"]),
        ] {
            assert_eq!(names.map(Tokenizer::of_model), [family; 4]);
        }
    }

    #[test]
    fn a_small_vocabulary_spends_a_token_on_each_digit_and_more_on_thai() {
        let at_most = |text: &str| Estimator::fitted(SmallVocabulary).estimate(&text.repeat(100)).at_most();
        assert!(at_most("40217.5,") >= 800 && at_most("ระดับน้ำ") >= 1_200);
    }
}
