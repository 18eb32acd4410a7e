//! What code carries through compactions with a model that remembers nothing.

use serde_json::{Value, json};
use smart_compaction::checkpoint::{Block, Checkpoint, Entry, Sections, Summary};
use smart_compaction::transcript::{Message, Part, Role, View};
use smart_compaction::{Compactor, Config, JobOptions, ModelError, RunningWork, ToolRule};

struct Session {
    messages: Vec<Message<'static>>,
    config: Config,
    calls: usize,
    text: String,
}

impl Session {
    fn new(request: &str) -> Self {
        let config = Config::default().with_target_tokens(12_000).with_keep_tokens(200);
        Self {
            messages: vec![Message::text(Role::User, request.to_owned())],
            config,
            calls: 0,
            text: String::new(),
        }
    }

    fn say(&mut self, role: Role, text: &str) {
        self.messages.push(Message::text(role, text.to_owned()));
    }

    fn step(&mut self, tool: &str, arguments: Value, result: &str, is_error: bool) {
        self.calls += 1;
        let id = format!("call{}", self.calls);
        let call = Part::tool_call(id.clone(), tool.to_owned(), arguments.to_string());
        self.messages.push(Message::new(Role::Assistant, [call]));
        self.messages.push(Message::new(Role::Tool, [Part::tool_result(id, result.to_owned(), is_error)]));
    }

    fn call(&mut self, tool: &str, arguments: Value, result: &str) {
        self.step(tool, arguments, result, false);
    }

    /// Pushes all that came before out of the kept turns.
    fn work(&mut self) {
        for _ in 0..40 {
            self.call("grep", json!({"pattern": "x"}), &"nothing of note here ".repeat(30));
        }
    }

    fn compact_now(&mut self, options: JobOptions, remembered: &str) -> Checkpoint {
        let titles = [
            "Primary Goal and constraints",
            "Progress Ledger",
            "Code Changes",
            "Errors",
            "Key Decisions",
            "Resume Anchor",
        ];
        let section = |(index, title)| {
            format!("## {}. {title}\nThe work goes on, part {index}. {remembered}\n\n", index + 1)
        };
        let reply: String = titles.into_iter().enumerate().map(section).collect();
        let compactor = Compactor::from_config(self.config.clone()).unwrap();
        let view = View::new(self.messages.clone());
        let job = compactor.job_with(&view, options).unwrap();
        let compaction = job.run(|_| Ok::<_, ModelError>(reply.clone())).unwrap();
        self.text = compaction.checkpoint().to_owned();
        assert!(self.text.contains("The work goes on"), "{:?}", compaction.report());
        self.messages = view.project(&compaction).unwrap().messages().to_vec();
        Checkpoint::read(&self.text).unwrap()
    }

    fn compact(&mut self) -> Checkpoint {
        self.work();
        self.compact_now(JobOptions::new(), "")
    }
}

fn texts(checkpoint: &Checkpoint, block: Block) -> Vec<&str> {
    checkpoint.entries(block).iter().map(|entry| entry.text()).collect()
}

fn lines(checkpoint: &Checkpoint, block: Block) -> Vec<String> {
    checkpoint.entries(block).iter().map(|entry| format!("{}: {}", entry.label(), entry.text())).collect()
}

#[test]
fn files_and_the_last_test_run_are_listed_in_every_round() {
    let mut session = Session::new("Fix the parser.");
    session.config = session.config.with_agent("claude-code".to_owned());
    for n in 0..12 {
        session.call("Read", json!({"file_path": format!("src/unit{n}.rs")}), "text");
    }
    session.step(
        "Bash",
        json!({"command": "cargo test 2>&1 | tail -5"}),
        "Exit code 101\n3 passed; 2 failed",
        true,
    );
    for n in 0..3 {
        session.call("Edit", json!({"file_path": format!("./src/unit{n}.rs"), "new_string": "x"}), "done");
    }
    session.step("Edit", json!({"file_path": "src/unit5.rs", "new_string": "x"}), "no match", true);
    session.call("Bash", json!({"command": "cargo test"}), "5 passed; 0 failed\n");
    session.call("Bash", json!({"command": "ls src"}), "");
    session.step("Bash", json!({"command": "cargo clippy"}), "Exit code 1\nerror: unused import", true);
    for _ in 0..3 {
        let checkpoint = session.compact();
        assert_eq!(texts(&checkpoint, Block::ChangedFiles), ["src/unit2.rs", "src/unit1.rs", "src/unit0.rs"]);
        let read: Vec<String> = (3..12).rev().map(|n| format!("src/unit{n}.rs")).collect();
        assert_eq!(texts(&checkpoint, Block::ReadFiles), read);
        assert_eq!(
            lines(&checkpoint, Block::Commands),
            [
                "failed, exit 1: cargo clippy\n=> error: unused import",
                "ok: cargo test\n=> 5 passed; 0 failed"
            ]
        );
    }
}

#[test]
fn the_ledger_keeps_the_newest_and_counts_the_rest() {
    let mut session = Session::new("Port everything.");
    for n in 0..70 {
        session.call("read", json!({"path": format!("old/{n}.c")}), "");
        session.call("write", json!({"path": format!("new/{n}.rs"), "content": ""}), "");
        if n == 35 {
            session.compact();
        }
    }
    let checkpoint = session.compact();
    let (read, changed) = (texts(&checkpoint, Block::ReadFiles), texts(&checkpoint, Block::ChangedFiles));
    assert_eq!((read.len(), read[19], checkpoint.omitted(Block::ReadFiles)), (20, "old/50.c", 50));
    assert_eq!((changed.len(), changed[59], checkpoint.omitted(Block::ChangedFiles)), (60, "new/10.rs", 10));
}

#[test]
fn a_folder_that_an_earlier_release_wrote_once_is_restored_and_a_file_has_one_path() {
    let mut stored = Checkpoint::new(1, Summary::new(&Sections::default(), Vec::new()));
    let entries = [("... stands for", "/srv/shop"), ("", ".../src/a.ts"), ("", ".../src/b.ts")];
    stored.set_block(Block::ChangedFiles, entries.map(|(label, text)| Entry::new(label, text)).to_vec(), 0);
    let mut session = Session::new(&stored.to_string());
    session.call("bash", json!({"command": "echo >> src/b.ts"}), "");
    assert_eq!(lines(&session.compact(), Block::ChangedFiles), [": src/b.ts", ": /srv/shop/src/a.ts"]);
}

#[test]
fn a_hosts_own_tool_reaches_the_ledger() {
    let mut session = Session::new("Write the notes.");
    session.config = session.config.with_tool_rules(vec![ToolRule::new("save_doc").with_changes("target")]);
    session.call("save_doc", json!({"target": "notes/June plan.md"}), "saved");
    assert_eq!(texts(&session.compact(), Block::ChangedFiles), ["notes/June plan.md"]);
}

#[test]
fn the_hosts_list_of_running_work_overrides_the_transcript() {
    let mut session = Session::new("Split the work.");
    session.config = session.config.with_agent("claude-code".to_owned());
    for (id, task) in [("a1", "Write the guide"), ("a2", "Write the index")] {
        session.call(
            "Agent",
            json!({"description": task}),
            &format!("Async agent launched successfully.\nagentId: {id}"),
        );
    }
    session.work();
    let running =
        vec![RunningWork::subagent("a2", "Write the index"), RunningWork::shell("7", "npm run dev")];
    let checkpoint = session.compact_now(JobOptions::new().with_running(running), "");
    assert_eq!(lines(&checkpoint, Block::Running), ["subagent a2: Write the index", "shell 7: npm run dev"]);

    assert_eq!(lines(&session.compact(), Block::Running)[1], "shell 7 (unverified): npm run dev");
    session.work();
    assert!(
        session
            .compact_now(JobOptions::new().with_running(Vec::new()), "")
            .entries(Block::Running)
            .is_empty()
    );
}

#[test]
fn a_shell_is_listed_until_it_ends() {
    let background = "Command running in background with ID: b7. Output is being written to: /tmp/b7";
    for (agent, launch, id, tool, arguments, result) in [
        (
            "claude-code",
            background,
            "b7",
            "KillShell",
            json!({"shell_id": "b7"}),
            "Successfully killed shell",
        ),
        ("claude-code", background, "b7", "BashOutput", json!({"bash_id": "b7"}), "<status>failed</status>"),
        (
            "codex",
            "Wall time: 1 s\nProcess running with session ID 42",
            "42",
            "write_stdin",
            json!({"session_id": 42}),
            "Process exited with code 0",
        ),
        (
            "pi",
            "Command still running (session red-fox, pid 9).",
            "red-fox",
            "process",
            json!({"action": "kill", "sessionId": "red-fox"}),
            "ok",
        ),
        (
            "gemini-cli",
            "Exit Code: 0\nBackground PIDs: 311\nProcess Group PGID: 310",
            "311",
            "bash",
            json!({"command": "kill -9 311"}),
            "",
        ),
    ] {
        let mut session = Session::new("Start the site.");
        session.config = session.config.with_agent(agent.to_owned());
        session.call("bash", json!({"command": "serve --port 3000"}), launch);
        session.call(
            "Read",
            json!({"file_path": "old.log"}),
            "Command running in background with ID: quoted",
        );
        for _ in 0..2 {
            session.call("BashOutput", json!({"bash_id": id}), "<status>running</status>\nExit code 1");
            assert_eq!(
                lines(&session.compact(), Block::Running),
                [format!("shell {id} (unverified): serve --port 3000")]
            );
        }
        session.call(tool, arguments, result);
        assert!(session.compact().entries(Block::Running).is_empty(), "{tool}");
    }
}

#[test]
fn a_report_in_the_kept_turns_ends_a_subagent() {
    let mut session = Session::new("Split the work.");
    session.config = session.config.with_agent("claude-code".to_owned());
    session.call(
        "Agent",
        json!({"description": "Write the guide"}),
        "Async agent launched successfully.\nagentId: a1 (internal)",
    );
    session.call("Agent", json!({"description": "Write the index"}), "Async agent launched.\nagentId: a2");
    session.call("Task", json!({"description": "Look around"}), "All found.\nagentId: a3 (for resuming)");
    assert_eq!(session.compact().entries(Block::Running).len(), 2);
    session.work();
    session.say(
        Role::User,
        "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n</task-notification>",
    );
    let checkpoint = session.compact_now(JobOptions::new(), "");
    assert_eq!(lines(&checkpoint, Block::Running), ["subagent a2 (unverified): Write the index"]);
}

#[test]
fn the_users_identifiers_outlive_a_summary_that_held_them_and_inventions_expire() {
    let (hash, invented) = ("9fceb02d0ae598e95dc970b74767f19372d61af8", "https://example.com/made-up");
    let paste = "a line of a long pasted log\n".repeat(2_000);
    let mut session = Session::new(&format!("Look at this.\n{paste}at {hash}\n{paste}"));
    for round in 0..100 {
        session.say(
            Role::User,
            &format!("See https://example.com/a/{round} and 10.1.{round}.1 and 10.2.{round}.1"),
        );
        session.work();
        let remembered = if round < 5 { format!("{hash} {invented}") } else { String::new() };
        let checkpoint = session.compact_now(JobOptions::new(), &remembered);
        assert!(session.text.contains(hash), "round {round}");
        assert_eq!(
            texts(&checkpoint, Block::Identifiers).contains(&invented),
            (5..7).contains(&round),
            "round {round}"
        );
    }
    assert!(!session.text.contains(invented));
}

#[test]
fn an_identifier_that_the_summary_holds_is_not_listed_again() {
    let mut session = Session::new("Deploy to 10.0.0.1 and 10.0.0.12.");
    session.work();
    assert_eq!(
        texts(&session.compact_now(JobOptions::new(), "10.0.0.12 is done."), Block::Identifiers),
        ["10.0.0.1"]
    );
}

#[test]
fn a_secret_that_answers_a_question_is_not_carried() {
    let mut session = Session::new("Restore the backup.");
    session.say(Role::Assistant, "The archive is locked. What is the password?");
    session.say(Role::User, "it's hunter2, and keep the old copy");
    let asked = json!({"questions": [{"question": "Which disk?"}, {"question": "What is the PIN?"}]});
    let answered = r#"User has answered your questions: "Which disk?"="7200", "What is the PIN?"="482193"."#;
    session.call("AskUserQuestion", asked, answered);
    session.say(Role::Assistant, "And the token for the mirror?");
    session.say(Role::User, "I don't know");
    session.compact();
    assert!(!session.text.contains("hunter2") && !session.text.contains("482193"), "{}", session.text);
    for kept in ["it's [REDACTED], and keep the old copy", "7200", "I don't know"] {
        assert!(session.text.contains(kept), "{}", session.text);
    }
}

#[test]
fn tasks_made_in_one_round_are_ticked_off_in_the_next() {
    let mut session = Session::new("Write the tool.");
    session.config = session.config.with_agent("claude-code".to_owned());
    session.call("TaskCreate", json!({"subject": "Parse"}), "Task #1 created");
    session.call("TaskCreate", json!({"subject": "Print"}), "Task #2 created");
    session.compact();
    assert!(session.text.contains("#1 Parse") && session.text.contains("#2 Print"), "{}", session.text);
    session.call("TaskUpdate", json!({"taskId": "1", "status": "completed"}), "");
    for _ in 0..2 {
        session.compact();
        assert!(!session.text.contains("(pending) #1") && session.text.contains("(pending) #2 Print"));
    }
}
