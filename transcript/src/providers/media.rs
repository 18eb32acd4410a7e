//! Images and other media: their type, and their dimensions from the first bytes.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde_json::Value;

use super::fields::first;
use crate::Part;

/// Base64 characters to decode, tried in turn. Only a JPEG needs the longer ones, to get past its metadata.
const PREFIXES: [usize; 3] = [128, 4096, 256 * 1024];

/// Media of this type, with the dimensions or the pages that its base64 `data` declares. A text file is read.
pub(crate) fn inline<'a>(media_type: impl Into<Cow<'a, str>>, data: &str) -> Part<'a> {
    let media_type = media_type.into();
    let whole = || BASE64.decode(data).ok().filter(|bytes| !bytes.is_empty());
    if media_type.starts_with("image/") {
        Part::media(media_type, pixels(data.as_bytes()))
    } else if media_type == "application/pdf" {
        Part::Media { media_type, pixels: None, pages: whole().map_or(1, |bytes| super::pdf::pages(&bytes)) }
    } else if let Some(bytes) =
        (media_type.starts_with("text/") || media_type == "application/json").then(whole).flatten()
    {
        Part::readable("file", String::from_utf8_lossy(&bytes).into_owned())
    } else {
        Part::media(media_type, None)
    }
}

/// Media behind a URL, which is read only if it is a `data:` URL or bare base64.
pub(crate) fn linked<'a>(default_type: &'a str, url: &'a str) -> Part<'a> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((header, data)) => inline(header.split(';').next().unwrap_or(default_type), data),
        None if url.starts_with("http") => Part::media(default_type, None),
        None => inline(default_type, url),
    }
}

pub(super) fn is_block(block: &Value) -> bool {
    default_type(block).is_some()
}

pub(super) fn of_block(block: &Value) -> Option<Part<'_>> {
    let default_type = default_type(block)?;
    let source = if block["source"].is_object() { &block["source"] } else { block };
    if let Some(data) = source["data"].as_str() {
        let media_type = first(source, &["media_type", "mimeType", "mediaType"]).as_str();
        return Some(inline(media_type.unwrap_or(default_type), data));
    }
    let url =
        [&block["image_url"]["url"], &block["image_url"], &block["file"]["file_data"], &block["file_data"]];
    Some(linked(default_type, url.into_iter().find_map(Value::as_str).unwrap_or_default()))
}

/// The text of a document block that holds plain text, which is then not media.
pub(super) fn attached_text(block: &Value) -> Option<&str> {
    match block["type"].as_str()? {
        "file" => block["content"].as_str(),
        "document" if block["source"]["type"] == "text" => block["source"]["data"].as_str(),
        _ => None,
    }
}

fn default_type(block: &Value) -> Option<&'static str> {
    match block["type"].as_str()? {
        "image" | "image_url" | "input_image" | "computer_screenshot" => Some("image/*"),
        "input_audio" | "audio" => Some("audio/*"),
        "document" if block["source"]["type"] == "content" => None,
        "document" | "file" | "input_file" if attached_text(block).is_none() => Some("application/pdf"),
        _ => None,
    }
}

fn pixels(base64: &[u8]) -> Option<(u32, u32)> {
    PREFIXES.into_iter().find_map(|length| {
        let bytes = BASE64.decode(base64.get(..length).unwrap_or(base64)).ok()?;
        let size = imagesize::blob_size(&bytes).ok()?;
        Some((size.width.try_into().ok()?, size.height.try_into().ok()?))
    })
}
