//! Model names, which a request and its reply spell differently.

/// A number for the model, the same with or without a gateway's prefix and a release date. It is never 0.
pub(super) fn fingerprint(name: &str) -> u64 {
    let name = name.rsplit('/').next().unwrap_or(name);
    let is_release =
        |word: &str| word == "latest" || word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let words = name.split(['-', '.', '@', ':']).take_while(|word| !is_release(word));
    let hash = |hash: u64, byte: u8| (hash * 257 + u64::from(byte.to_ascii_lowercase())) % 999_983;
    words.flat_map(str::bytes).fold(0, hash) + 1
}
