use std::time::{Duration, SystemTime};

use futures::stream::{self, BoxStream, StreamExt};
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatResponse, ChatStreamEvent, Tool, ToolCall, ToolResponse,
};
use genai::{Client, ModelSpec, ServiceTarget};
use smart_compaction::{Breakdown, Compactor, Session, Task, Usage, View, recall};

use crate::summariser::{self, Summariser};
use crate::{messages, usage};

/// Why a request got no reply.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request does not fit, and could not be compacted.
    #[error(transparent)]
    Compaction(#[from] smart_compaction::Error),
    /// genai's own error.
    #[error(transparent)]
    Genai(Box<genai::Error>),
}

impl From<genai::Error> for Error {
    fn from(error: genai::Error) -> Self {
        Self::Genai(error.into())
    }
}

/// A genai client for one conversation, which compacts each request as needed. For a fork, clone it.
#[derive(Clone, Debug)]
pub struct Conversation {
    client: Client,
    compactor: Compactor,
    session: Session,
    summariser: Option<ModelSpec>,
    timeout: Duration,
    /// By the wall clock, which goes on while the machine sleeps.
    answered_at: Option<SystemTime>,
}

/// The tool with which the agent searches and opens earlier messages. [`Conversation::recall`] answers it.
pub fn recall_tool() -> Tool {
    let mut definition = recall::tool_definition();
    let tool = Tool::new(recall::TOOL_NAME).with_schema(definition["parameters"].take());
    tool.with_description(definition["description"].as_str().unwrap_or_default())
}

impl Conversation {
    /// A new conversation, whose own model writes the summaries.
    pub fn new(client: Client, compactor: Compactor) -> Self {
        Self {
            client,
            compactor,
            session: Session::new(),
            summariser: None,
            timeout: Duration::from_secs(300),
            answered_at: None,
        }
    }

    /// Goes on with a saved session, or with one that has a listener.
    #[must_use]
    pub fn with_session(self, session: Session) -> Self {
        Self { session, ..self }
    }

    /// Has another model write the summaries. If its window is smaller, set `model_window`.
    #[must_use]
    pub fn with_summariser(self, model: impl Into<ModelSpec>) -> Self {
        Self { summariser: Some(model.into()), ..self }
    }

    /// Sets the deadline of each request for a summary. Default: five minutes.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Changes the compactor, as for a model with another window.
    pub fn set_compactor(&mut self, compactor: Compactor) {
        self.compactor = compactor;
    }

    /// The session: to save it, to set its options, or to compact on demand.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// As genai's `exec_chat`. A request that is refused as too large is compacted and sent again.
    ///
    /// # Errors
    /// genai's, and whatever prevents a compaction that the request needs.
    pub async fn exec_chat(
        &mut self,
        model: impl Into<ModelSpec>,
        request: &ChatRequest,
        options: Option<&ChatOptions>,
    ) -> Result<ChatResponse, Error> {
        let target = self.client.resolve_service_target(model).await?;
        // Only the raw reply shows that a provider's own tools have inflated the usage.
        let options = options.cloned().unwrap_or_default().with_capture_raw_body(true);
        loop {
            let sent = self.prepare(&target, request, &options).await?;
            match self.client.exec_chat(target.clone(), sent, Some(&options)).await {
                Ok(response) => {
                    let counted = usage::counted(&response.usage, &response.model_iden);
                    let raw = response.captured_raw_body.as_ref().unwrap_or_default();
                    self.answered(Usage::of_reply(raw, counted));
                    if !response.content.contains_tool_call() {
                        let answer = ChatMessage::assistant(response.content.clone());
                        self.end_turn(&target, &request.clone().append_message(answer), &options);
                    }
                    return Ok(response);
                }
                Err(error) if self.session.refused(&summariser::model_error(&error)) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// As genai's `exec_chat_stream`, but it gives the events themselves, and always captures the usage.
    ///
    /// # Errors
    /// As [`exec_chat`](Self::exec_chat), up to the reply's first event.
    pub async fn exec_chat_stream(
        &mut self,
        model: impl Into<ModelSpec>,
        request: &ChatRequest,
        options: Option<&ChatOptions>,
    ) -> Result<BoxStream<'_, genai::Result<ChatStreamEvent>>, Error> {
        let target = self.client.resolve_service_target(model).await?;
        let options = options.cloned().unwrap_or_default().with_capture_usage(true);
        let events = loop {
            let sent = self.prepare(&target, request, &options).await?;
            match open(&self.client, &target, sent, &options).await {
                Ok(events) => break events,
                Err(error) if self.session.refused(&summariser::model_error(&error)) => {}
                Err(error) => return Err(Error::Genai(error)),
            }
        };
        let (request, mut answer) = (request.clone(), Some(String::new()));
        let record = move |event: &genai::Result<ChatStreamEvent>| match event {
            Ok(ChatStreamEvent::Chunk(chunk)) => answer.iter_mut().for_each(|text| *text += &chunk.content),
            Ok(ChatStreamEvent::ToolCallChunk(_)) => answer = None,
            Ok(ChatStreamEvent::End(end)) => {
                let reported =
                    end.captured_usage.as_ref().filter(|_| !usage::offers_provider_tools(&request));
                self.answered(reported.and_then(|reported| usage::counted(reported, &target.model)));
                if let Some(answer) = answer.take().map(ChatMessage::assistant) {
                    self.end_turn(&target, &request.clone().append_message(answer), &options);
                }
            }
            _ => {}
        };
        Ok(events.inspect(record).boxed())
    }

    /// The answer to `call`, if it is a call of the [`recall_tool`].
    pub fn recall(&self, request: &ChatRequest, call: &ToolCall) -> Option<ToolResponse> {
        let answer = || self.session.recall(&messages::view(request, None), &call.fn_arguments);
        (call.fn_name == recall::TOOL_NAME).then(|| ToolResponse::from_tool_call(call, answer()))
    }

    /// What fills the window now.
    ///
    /// # Errors
    /// If the request is another conversation's.
    pub async fn breakdown(
        &self,
        model: impl Into<ModelSpec>,
        request: &ChatRequest,
    ) -> Result<Breakdown, Error> {
        let target = self.client.resolve_service_target(model).await?;
        Ok(self.session.breakdown(&self.compactor, &messages::view(request, Some(&target.model)))?)
    }

    async fn prepare(
        &mut self,
        target: &ServiceTarget,
        request: &ChatRequest,
        options: &ChatOptions,
    ) -> Result<ChatRequest, Error> {
        let (history, spawn) = (history(target, request, options), self.spawner(target, request, options));
        if let Some(idle) = self.answered_at.and_then(|time| time.elapsed().ok()) {
            self.session.idle(&self.compactor, &history, idle, &spawn)?;
        }
        let outgoing = self.session.prepare_async(&self.compactor, &history, &spawn).await?;
        Ok(messages::edited(request, outgoing.edits()))
    }

    fn answered(&mut self, usage: Option<Usage>) {
        self.session.record(usage);
        self.answered_at = Some(SystemTime::now());
    }

    fn end_turn(&mut self, target: &ServiceTarget, answered: &ChatRequest, options: &ChatOptions) {
        let spawn = self.spawner(target, answered, options);
        // The next request reports any error.
        _ = self.session.end_turn(&self.compactor, &history(target, answered, options), spawn);
    }

    fn spawner<'r>(
        &self,
        target: &'r ServiceTarget,
        request: &'r ChatRequest,
        options: &'r ChatOptions,
    ) -> impl Fn(Task) + use<'r> {
        let (client, chosen, timeout) = (self.client.clone(), self.summariser.clone(), self.timeout);
        move |task| {
            let summariser = Summariser {
                client: client.clone(),
                chosen: chosen.clone(),
                target: target.clone(),
                conversation: (messages::edited(request, &task.edits()), options.clone()),
                timeout,
            };
            tokio::spawn(async move { task.run_async(|ask| summariser.ask(ask)).await });
        }
    }
}

fn history<'r>(target: &ServiceTarget, request: &'r ChatRequest, options: &ChatOptions) -> View<'r> {
    let view = messages::view(request, Some(&target.model));
    options.max_tokens.map(u64::from).into_iter().fold(view, View::with_max_output_tokens)
}

/// genai announces a stream before the server has answered, so a refusal shows only in the event after that.
async fn open(
    client: &Client,
    target: &ServiceTarget,
    request: ChatRequest,
    options: &ChatOptions,
) -> Result<BoxStream<'static, genai::Result<ChatStreamEvent>>, Box<genai::Error>> {
    let mut events = client.exec_chat_stream(target.clone(), request, Some(options)).await?.stream;
    let mut opening = Vec::new();
    while matches!(opening.last(), None | Some(ChatStreamEvent::Start | ChatStreamEvent::Heartbeat)) {
        let Some(event) = events.next().await else { return Ok(stream::iter(opening).map(Ok).boxed()) };
        opening.push(event?);
    }
    Ok(stream::iter(opening).map(Ok).chain(events).boxed())
}
