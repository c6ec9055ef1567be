//! Making up a value of the same length and shape as a secret.

use sha2::{Digest, Sha256};

use super::skeleton::{respell, skeleton};

/// `secret` with each digit replaced by a digit, and each letter by a letter of the same case.
/// Hexadecimal stays hexadecimal, a UUID keeps its version, and base64 stays canonical.
///
/// The result depends on the letters alone, so all spellings of a secret get the same stand-in.
pub fn stand_in(secret: &[u8], entropy: &[u8; 32]) -> Vec<u8> {
    let old = skeleton(secret);
    let is_hex = old.iter().all(u8::is_ascii_hexdigit);
    let is_uuid =
        is_hex && old.len() == 32 && (b'1'..=b'8').contains(&old[12]) && b"89abAB".contains(&old[16]);
    let alphabet = |at: usize| -> &[u8] {
        // The unused bits at the end of base64 must be zero.
        let may_end_base64 = !is_hex && old.len() >= 20 && at + 1 == old.len();
        match old[at] {
            _ if is_uuid && (at == 12 || at == 16) => &old[at..=at],
            b'0'..=b'9' if may_end_base64 => b"048",
            b'0'..=b'9' if at == 0 => b"123456789",
            b'0'..=b'9' => b"0123456789",
            b'A'..=b'Z' if may_end_base64 => b"AQ",
            b'A'..=b'Z' if is_hex => b"ABCDEF",
            b'A'..=b'Z' => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
            _ if may_end_base64 => b"gw",
            _ if is_hex => b"abcdef",
            _ => b"abcdefghijklmnopqrstuvwxyz",
        }
    };
    let key = Sha256::new().chain_update(entropy).chain_update(&old).finalize();
    let mut random = (0u64..)
        .flat_map(|block| Sha256::new().chain_update(key).chain_update(block.to_le_bytes()).finalize());
    loop {
        let draws = (0..old.len()).map(alphabet).zip(&mut random);
        let new: Vec<_> = draws.map(|(choices, byte)| choices[usize::from(byte) % choices.len()]).collect();
        if new != old || old.is_empty() {
            return respell(secret, &new);
        }
    }
}
