use std::borrow::Cow;
use std::sync::Arc;

use crate::projection::Projection;
use crate::{Agent, Message, Role};

/// A request as the model would get it: system prompt, tools and messages, borrowed from the host.
#[derive(Clone, Debug, Default)]
pub struct View<'a> {
    /// Shared, so that a copy or a projection of a long history costs nothing for the messages that it replaces.
    pub(crate) messages: Arc<Vec<Message<'a>>>,
    pub(crate) earlier: Arc<Vec<Message<'a>>>,
    pub(crate) earlier_numbers: Vec<usize>,
    pub(crate) agent: Option<Agent>,
    pub(crate) warnings: Vec<String>,
    pub(crate) system: Cow<'a, str>,
    pub(crate) tools: Cow<'a, str>,
    pub(crate) model: Option<Cow<'a, str>>,
    pub(crate) max_output_tokens: Option<u64>,
    /// Of the messages before any projection.
    pub(crate) numbers: Vec<usize>,
    pub(crate) projection: Option<Arc<Projection<'a>>>,
}

impl<'a> View<'a> {
    /// A view of these messages. Edits name a message by its position here.
    pub fn new(messages: impl IntoIterator<Item = Message<'a>>) -> Self {
        Self { messages: Arc::new(messages.into_iter().collect()), ..Self::default() }
    }

    /// Adds a system prompt that is sent outside the message list.
    #[must_use]
    pub fn with_system(self, system: impl Into<Cow<'a, str>>) -> Self {
        Self { system: system.into(), ..self }
    }

    /// Adds the tool definitions, as JSON text.
    #[must_use]
    pub fn with_tools(self, tools: impl Into<Cow<'a, str>>) -> Self {
        Self { tools: tools.into(), ..self }
    }

    /// Names the model that the request goes to.
    #[must_use]
    pub fn with_model(self, model: impl Into<Cow<'a, str>>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Names the agent that wrote these messages, and says that their results have its error flags.
    #[must_use]
    pub fn with_agent(self, agent: Agent) -> Self {
        Self { agent: Some(agent), ..self }
    }

    /// Adds the output limit that the request asks for.
    #[must_use]
    pub fn with_max_output_tokens(self, tokens: u64) -> Self {
        Self { max_output_tokens: Some(tokens), ..self }
    }

    /// Gives each message the number under which the recall tool opens it, where that is not its index: the view
    /// may be one round of a longer log.
    #[must_use]
    pub fn with_numbers(self, numbers: impl IntoIterator<Item = usize>) -> Self {
        Self { numbers: numbers.into_iter().take(self.messages.len()).collect(), ..self }
    }

    /// Adds the original messages that summaries have replaced, oldest first, for the user's words and the facts in them.
    #[must_use]
    pub fn with_earlier(self, messages: impl IntoIterator<Item = Message<'a>>) -> Self {
        Self { earlier: Arc::new(messages.into_iter().collect()), ..self }
    }

    /// Gives each of the [earlier messages](Self::with_earlier) the number under which the recall tool opens it.
    #[must_use]
    pub fn with_earlier_numbers(self, numbers: impl IntoIterator<Item = usize>) -> Self {
        Self { earlier_numbers: numbers.into_iter().take(self.earlier.len()).collect(), ..self }
    }

    /// Carries the text of the message at `index` whole through every checkpoint.
    pub fn pin(&mut self, index: usize) {
        if let Some(message) = Arc::make_mut(&mut self.messages).get_mut(index) {
            message.pinned = true;
        }
    }

    /// Marks the user message at `index` as the host's text, not the person's.
    pub fn mark_injected(&mut self, index: usize) {
        if let Some(message) =
            Arc::make_mut(&mut self.messages).get_mut(index).filter(|message| message.role == Role::User)
        {
            message.role = Role::Injected;
        }
    }

    /// Drops the messages from `len` on, to see the request as it was earlier.
    pub fn truncate(&mut self, len: usize) {
        Arc::make_mut(&mut self.messages).truncate(len);
    }

    /// The messages, oldest first.
    pub fn messages(&self) -> &[Message<'a>] {
        &self.messages
    }

    /// The original messages that summaries have replaced. They are not part of the request. In a
    /// [projected](Self::project) view they end with all that the patch replaces, as the host holds it.
    pub fn earlier(&self) -> &[Message<'a>] {
        self.projection.as_ref().map_or(&self.earlier[..], |projection| projection.earlier())
    }

    /// The number under which the recall tool opens the [earlier message](Self::earlier) at `index`, if it has one.
    pub fn earlier_number(&self, index: usize) -> Option<usize> {
        let Some(later) = index.checked_sub(self.earlier.len()) else {
            return self.earlier_numbers.get(index).copied();
        };
        let place = self.projection.as_ref()?.replaced().nth(later)?;
        Some(self.numbers.get(place).copied().unwrap_or(place))
    }

    /// What the reader of a provider's format could not see or did not know. A compaction's report repeats it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The place in the whole conversation of the message at `index`, if the view is projected or
    /// [has numbers](Self::with_numbers).
    pub fn number(&self, index: usize) -> Option<usize> {
        let unprojected = self.projection.as_ref().map(|projection| projection.index(index));
        self.numbers.get(unprojected.unwrap_or(index)).copied().or(unprojected)
    }

    /// The system prompt outside the message list; empty where there is none.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The tool definitions as JSON text; empty where there are none.
    pub fn tools(&self) -> &str {
        &self.tools
    }

    /// The model that the request goes to.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The output limit that the request asks for.
    pub fn max_output_tokens(&self) -> Option<u64> {
        self.max_output_tokens
    }

    /// The index of the first message after the leading system messages: where a checkpoint stands.
    pub fn start(&self) -> usize {
        self.messages.iter().take_while(|message| message.role == Role::System).count()
    }
}
