/// The stretches of a user-role text that the person typed.
pub(crate) fn typed(text: &str) -> Vec<&str> {
    let text = text.trim();
    if text.is_empty() || text.starts_with("<system-reminder>") { Vec::new() } else { vec![text] }
}
