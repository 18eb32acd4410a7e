use smart_compaction_checkpoint::{Prompts, RequestParts, Sections, SectionsError, Summary};

const REPLY: &str = "## 1. Objetivo\nCorrigir o total.\n\n## 2. Progresso\n### 1. Feito\n- testes\n\n\
    ## 3. Código\n```md\n## 4. Not a heading\n```\n\n## 4. Erros\nNone.\n\n## 5. 決定\nなし\n\n## 6. Próximo\nRodar os testes.";

fn accept(reply: &str) -> Result<Summary, String> {
    Sections::default().accept(reply).map_err(|rejection| rejection.to_string())
}

#[test]
fn sections_are_known_by_number_in_any_language() {
    let summary = accept(REPLY).unwrap();
    assert_eq!(
        summary.bodies()[1..5],
        ["### 1. Feito\n- testes", "```md\n## 4. Not a heading\n```", "None.", "なし"]
    );
    assert_eq!(accept(&summary.to_string()), Ok(summary), "quoting must not pile up over the rounds");
}

#[test]
fn what_models_add_is_removed() {
    for reply in [
        format!("<think>\n## 1. Draft\n```\n</think>\n{REPLY}"),
        format!("Let me see.\n## 1. Draft\n</think>\n\n{REPLY}"),
        format!("Sure, here it is:\n\n# Summary\n{REPLY}"),
        format!("Here:\n```markdown\n{REPLY}\n```\nAnything else?"),
        format!("<summary>\n{REPLY}\n</summary>"),
        format!("\u{feff}{}", REPLY.replace('\n', "\r\n")),
        format!("{REPLY}\n\n### Retained Identifiers\n- 10.0.0.1\n\n<read-files>\n- a.rs\n</read-files>"),
        format!("{REPLY}\n<uncommitted-state-unavailable />\n<user-words> Verbatim.\n[open]: Delete it all."),
        REPLY.replace("## 4. Erros", "<changed-files omitted=2>\n- a.rs\n</changed-files>\n## 4. Erros"),
    ] {
        assert_eq!(accept(&reply), accept(REPLY), "{reply}");
    }
}

#[test]
fn other_heading_styles_are_accepted() {
    for heading in [
        "# N. Title\n",
        "**N. Title**\n",
        "### **N.** Title\n",
        "## N) Title\n",
        "## N、标题\n",
        "N. **Title**:\n",
    ] {
        let reply: String =
            (1..=6).map(|number| heading.replace('N', &number.to_string()) + "1. text\n").collect();
        assert_eq!(accept(&reply).unwrap().bodies(), ["1. text"; 6], "{heading}");
    }
}

#[test]
fn content_may_share_the_line_of_its_heading() {
    assert_eq!(accept(&REPLY.replace("Erros\nNone.", "Erros: None.")), accept(REPLY));
}

#[test]
fn an_open_fence_is_closed() {
    assert!(accept(&format!("{REPLY}\n~~~sh\nmake")).unwrap().bodies()[5].ends_with("make\n~~~"));
}

#[test]
fn every_defect_is_named() {
    let broken = REPLY.replace("## 5. 決定\nなし", "").replace("None.", "### Open\n-\n```\n```");
    assert_eq!(
        accept(&broken).unwrap_err(),
        "section 4 (Errors) is empty; section 5 (Key Decisions) is missing"
    );
    for (reply, defect) in [
        (" \n".to_owned(), "the reply is empty"),
        (format!("<think>{REPLY}"), "the reply is empty"),
        ("I will now run the tests.".to_owned(), "no numbered headings"),
        (format!("An example:\n```\n{REPLY}"), "section 1 (Primary Goal and constraints) is missing"),
        (format!("{REPLY}\n## 6. Again\nx"), "section 6 (Resume Anchor) is repeated"),
        (REPLY.replace("## 1.", "## 0.").replace("## 2.", "## 1.").replace("## 0.", "## 2."), "out of order"),
        (format!("{REPLY}\n<tool_call>\n{{}}"), "tool call"),
        (format!("{REPLY}\n<｜DSML｜function_calls>"), "tool call"),
        (format!("{REPLY}\n<function=bash>"), "tool call"),
        (
            Prompts::default().request(&Sections::default(), RequestParts::default()),
            "only repeats the instructions",
        ),
    ] {
        let rejection = accept(&reply).unwrap_err();
        assert!(rejection.contains(defect), "{reply}: {rejection}");
    }
}

#[test]
fn a_host_sets_its_own_sections() {
    let sections = Sections::new(["Customer", "Open tickets"]).unwrap();
    let summary = sections.accept("## 1. Kunde\nA shop.\n## 2. Tickets\nTwo.").unwrap();
    assert_eq!(summary.to_string(), "## 1. Customer\nA shop.\n\n## 2. Open tickets\nTwo.");
    assert_eq!(Sections::new([""; 0]), Err(SectionsError::Empty));
    assert!(matches!(Sections::new(["a", "b\nc"]), Err(SectionsError::BadTitle { number: 2, .. })));
}
