use crate::{Error, Role, View};

impl View<'_> {
    /// Checks the strict alternation that Mistral's API and many local chat templates demand.
    ///
    /// After the system messages the user speaks first. A user message follows only a reply, a reply never follows
    /// a reply, and there are no more system messages.
    ///
    /// # Errors
    /// [`Error::Invalid`], with the first message that is out of turn.
    pub fn check_alternation(&self) -> Result<(), Error> {
        let mut before = None;
        for (index, message) in self.messages.iter().enumerate().skip(self.start()) {
            let problem = match (before.replace(message.role), message.role) {
                (_, Role::System) => "a system message stands inside the conversation",
                (None, Role::Assistant | Role::Tool) => "the conversation must start with a user message",
                (Some(Role::Assistant), Role::Assistant) => "two assistant messages follow each other",
                (None | Some(Role::Assistant), _) | (_, Role::Assistant) | (Some(Role::Tool), Role::Tool) => {
                    continue;
                }
                (Some(Role::Tool), _) => "a user message follows a tool result",
                (Some(_), _) => "two user messages follow each other",
            };
            return Err(Error::Invalid { message: index, problem: problem.to_owned() });
        }
        Ok(())
    }
}
