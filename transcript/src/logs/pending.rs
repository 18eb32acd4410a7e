//! Stands in for the provider modules until they exist.

pub(super) mod media {
    pub(crate) fn pixels(_: &str) -> Option<(u32, u32)> {
        None
    }
    pub(crate) fn from_url(_: &str) -> crate::Part<'static> {
        crate::Part::media("image/*", None)
    }
}

pub(super) mod openai_chat {
    use crate::{Error, Patch, View};
    use serde_json::Value;
    pub(crate) fn view(_: &Value) -> Result<View<'_>, Error> {
        Err(Error::UnknownFormat)
    }
    pub(crate) fn apply(_: &mut Value, _: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        Err(Error::UnknownFormat)
    }
    pub(crate) fn write(_: &View<'_>) -> Vec<Value> {
        Vec::new()
    }
}
pub(super) use {openai_chat as anthropic, openai_chat as gemini, openai_chat as openai_responses};
