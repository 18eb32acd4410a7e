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
}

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
            Self::O200k
        }
    }
}
