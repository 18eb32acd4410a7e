//! Cleans terminal output and cuts text to a budget.
//!
//! [`clean`] removes what a terminal would not show, [`cut`] keeps both ends of a text, [`excerpt`] also keeps the
//! error lines between them, and [`cut_lines`] keeps whole lines of a file. [`fit`] gives any of the three cuts a
//! budget in tokens, by your own measure. [`share`] divides one budget between many texts.
//!
//! Budgets include the markers. No function here splits a character, lengthens a text or does I/O, and each takes
//! time in line with its input. Nothing here knows of secrets: redact before you cut.
//!
//! ```
//! use smart_compaction_bounding::excerpt;
//!
//! let mut log: String = (0..500).map(|n| format!("\x1b[32mCompiling\x1b[0m unit {n}\n")).collect();
//! log += "error: linker `cc` not found\n";
//! log.extend((0..500).map(|n| format!("Removing unit {n}\n")));
//!
//! let short = excerpt(&log, 300);
//! assert!(short.len() <= 300);
//! assert!(short.starts_with("Compiling unit 0\n"));
//! assert!(short.contains("error: linker `cc` not found"));
//! assert!(short.ends_with("Removing unit 499\n"));
//! ```

mod clean;
mod cut;
mod error_lines;
mod excerpt;
mod fit;
mod share;

pub use clean::clean;
pub use cut::{cut, cut_lines};
pub use excerpt::excerpt;
pub use fit::fit;
pub use share::{Claim, share};
