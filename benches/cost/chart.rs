//! Draws the size of each request as SVG.

use crate::agent::{Step, WINDOW};

pub(crate) fn draw(steps: &[Step]) -> String {
    let x = |step: usize| 50 + step * 730 / steps.len().max(1);
    let y = |tokens: u64| 280 - tokens.min(WINDOW) * 240 / WINDOW;
    let text = |x: usize, y: u64, anchor: &str, words: &str| {
        format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
    };
    let rule = |tokens: u64, style: &str| format!(r#"<path d="M50 {}H780" {style}/>"#, y(tokens));

    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 330" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="800" height="330" fill="white"/>"#.to_owned(),
        text(50, 22, "start", "Tokens in each request under a 64k window. Dots mark the first request after a compaction."),
        text(415, 320, "middle", "request"),
    ];
    for tokens in (0..=WINDOW).step_by(16_000) {
        parts.push(rule(tokens, r#"stroke="gainsboro""#));
        parts.push(text(44, y(tokens) + 4, "end", &format!("{}k", tokens / 1_000)));
    }
    parts.extend((0..steps.len()).step_by(50).map(|step| text(x(step), 298, "middle", &step.to_string())));
    if let Some(Step { threshold, .. }) = steps.first() {
        parts.push(rule(*threshold, r#"stroke="firebrick" stroke-dasharray="6 4""#));
        parts.push(text(54, y(*threshold) - 5, "start", "threshold"));
    }
    let points: Vec<_> =
        steps.iter().enumerate().map(|(index, step)| format!("{},{}", x(index), y(step.tokens))).collect();
    parts.push(format!(
        r#"<polyline points="{}" fill="none" stroke="steelblue" stroke-width="2"/>"#,
        points.join(" ")
    ));
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.compacted) {
        parts.push(format!(r#"<circle cx="{}" cy="{}" r="4" fill="firebrick"/>"#, x(index), y(step.tokens)));
    }
    parts.join("\n") + "\n</svg>\n"
}
