//! Automatic context compaction for conversations made with [genai](https://docs.rs/genai), on tokio.
//!
//! ```no_run
//! use genai::chat::{ChatMessage, ChatRequest};
//! use smart_compaction::{Compactor, Limits};
//! use smart_compaction_genai::{Conversation, recall_tool};
//!
//! # async fn chat(client: genai::Client) -> Result<(), smart_compaction_genai::Error> {
//! let mut conversation = Conversation::new(client, Compactor::new(Limits::window(200_000)));
//! let mut request = ChatRequest::from_user("Tidy the parser.").with_tools([recall_tool()]);
//!
//! let response = conversation.exec_chat("claude-sonnet-4-5", &request, None).await?;
//! let recalled: Vec<_> = response.tool_calls().iter().filter_map(|call| conversation.recall(&request, call)).collect();
//! request.messages.push(ChatMessage::assistant(response.content));
//! request.messages.extend(recalled.into_iter().map(ChatMessage::from));
//! # Ok(())
//! # }
//! ```
//!
//! You keep the whole history in your request, and only the copy that is sent is compacted. Save the
//! [session](Conversation::session) beside it. A history that the server holds, behind `previous_response_id`, cannot
//! be compacted.

mod conversation;
mod messages;
mod summariser;
mod usage;

pub use conversation::{Conversation, Error, recall_tool};
