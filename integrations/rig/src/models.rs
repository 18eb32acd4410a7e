//! Which model a request goes to. rig shows a hook only the label of its route, and the name in each reply.

use std::collections::HashMap;

use rig_core::DynModel;
use rig_core::catalog::Catalog;
use rig_core::completion::{CompletionRequest, CompletionResponse};
use rig_core::operation::Completion;
use smart_compaction::Limits;

#[derive(Debug)]
pub(crate) struct Models {
    /// The summariser's, which stand for the first route until it has answered.
    vendor: String,
    summariser: Option<String>,
    first_route: Option<String>,
    route: String,
    names: HashMap<String, String>,
}

impl Models {
    pub(crate) fn new(summariser: &DynModel<Completion>) -> Self {
        Self {
            vendor: summariser.name().to_owned(),
            summariser: summariser.id().map(str::to_owned),
            first_route: None,
            route: String::new(),
            names: HashMap::new(),
        }
    }

    pub(crate) fn select(&mut self, route: &str) {
        route.clone_into(&mut self.route);
    }

    pub(crate) fn learn(&mut self, response: &CompletionResponse) {
        let Some(name) = response.model() else { return };
        // A reply adds a date to the name. The shorter one stays, so that the first report still counts.
        let known = self.summariser.as_deref().filter(|known| name.strip_prefix(known).is_some_and(is_date));
        self.names.insert(self.route.clone(), known.unwrap_or(name).to_owned());
    }

    /// The model's name and limits. A window that the host gave is that of the first route.
    pub(crate) fn for_request(
        &mut self,
        request: &CompletionRequest,
        given: Limits,
    ) -> (Option<String>, Limits) {
        let is_first = *self.first_route.get_or_insert_with(|| self.route.clone()) == self.route;
        let guess = if is_first { self.summariser.as_ref() } else { Some(&self.route) };
        let name = request.model.as_ref().or(self.names.get(&self.route)).or(guess);
        let listed = name
            .filter(|_| !is_first || given.window_tokens() == 0)
            .and_then(|name| self.listed(name, given));
        (name.cloned(), listed.unwrap_or(given))
    }

    /// The smallest that any vendor lists, unless the summariser's own lists the model.
    fn listed(&self, name: &str, given: Limits) -> Option<Limits> {
        let is_named = |id: &str| name.strip_prefix(id).is_some_and(is_date);
        let listed = Catalog::builtin().iter().filter(|model| is_named(&model.id));
        let windows =
            listed.filter_map(|model| Some((model.provider.vendor() != self.vendor, model.context_window?)));
        let window = u64::from(windows.min()?.1);
        // From GPT-5 on, OpenAI sets this much of the window aside for output. rig's catalogue leaves that out.
        let sets_aside = window >= 400_000 && name.contains("gpt-") && !name.contains("gpt-4");
        let limits = given.with_window(window);
        Some(if sets_aside { limits.with_input_limit(window - 128_000) } else { limits })
    }
}

/// Nothing, or a suffix such as `-20251001` or `-2025-08-07`.
fn is_date(suffix: &str) -> bool {
    suffix.is_empty()
        || suffix.starts_with("-20") && suffix.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use rig_core::providers::openai::OpenAIConfig;

    use super::*;

    #[test]
    fn a_model_is_due_before_its_input_limit() {
        let models = Models::new(&OpenAIConfig::new("key").client().chat("m").into());
        let ceiling = |name| models.listed(name, Limits::window(0)).map(|limits| limits.ceiling());
        assert!(
            (Some(250_000)..Some(272_000)).contains(&ceiling("gpt-5"))
                && ceiling("gpt-4.1") > Some(1_000_000)
        );
    }
}
