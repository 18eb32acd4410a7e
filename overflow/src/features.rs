//! What a text is made of.

pub(crate) const fn feature(byte: u8) -> usize {
    match byte {
        b'a'..=b'z' | b' ' => 0,
        0..=0x7f => 1,
        _ => 2,
    }
}
